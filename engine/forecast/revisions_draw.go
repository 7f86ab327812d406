package forecast

import (
	"context"
	"sync"

	"github.com/prequel/prequel/engine/cache"
)

// WithRevisions makes each origin's paths start from what had been reported by then, and from draws of its nowcast.
// It draws by forecasters that build makes for such tasks. The result meets none of the optional interfaces.
// If isLive, the newest origin of a series that has fallen behind knows all the reports.
func WithRevisions(task *Task, f Forecaster, build func(*Task) (Forecaster, error), isLive bool) Forecaster {
	const mostBytes = 96 << 20
	if task.Revisions == nil {
		return f
	}
	return &revisionDrawer{
		Forecaster: f, task: task, build: build, isLive: isLive,
		kept: cache.New[int, func() ([]Forecaster, error)](mostBytes),
	}
}

type revisionDrawer struct {
	Forecaster
	task   *Task
	build  func(*Task) (Forecaster, error)
	isLive bool

	mutex sync.Mutex
	kept  *cache.Cache[int, func() ([]Forecaster, error)] // by origin
}

// Cost takes each start to cost as much as an origin.
func (d *revisionDrawer) Cost() Cost {
	cost := d.Forecaster.Cost()
	alone := cost.Origin
	cost.Origin = func(members, draws int) float64 { return starts * alone(max(members/starts, 1), draws/starts) }
	return cost
}

// forecastersAt has one for each of an origin's starts.
func (d *revisionDrawer) forecastersAt(at Origin) ([]Forecaster, error) {
	const forecasterBytes, valueBytes = 400 << 10, 40
	origin := at.Step
	if d.isLive && origin == d.task.NewestOrigin(at.Series).Step {
		origin = d.task.Length
	}
	d.mutex.Lock()
	get, found := d.kept.Get(origin)
	if !found {
		get = sync.OnceValues(func() (all []Forecaster, err error) {
			for _, task := range d.task.startsAt(origin) {
				f, err := d.build(task)
				if err != nil {
					return nil, err
				}
				all = append(all, WithScenarios(task, f))
			}
			return all, nil
		})
		d.kept.Put(origin, get, int64(starts*(forecasterBytes+valueBytes*d.task.Observations()*len(d.task.Targets))))
	}
	d.mutex.Unlock()
	return get()
}

// Draw deals whole members out to the starts, unless they are too few to go round.
func (d *revisionDrawer) Draw(ctx context.Context, slot int, request Request, visit func(int, Paths)) error {
	paths := NewPaths(d.task.Horizon, len(d.task.Targets), request.DrawsEach*len(request.Members))
	for i := request.From; i < request.To; i++ {
		at := request.Origins[i]
		forecasters, err := d.forecastersAt(at)
		if err != nil {
			return err
		}
		deal := dealing{hands: min(len(forecasters), paths.Draws), run: 1}
		if len(request.Members)%len(forecasters) == 0 {
			deal.run = request.DrawsEach
		}
		for hand, f := range forecasters[:deal.hands] {
			err := f.Draw(ctx, slot, deal.request(request, i, at, hand), func(_ int, drawn Paths) {
				deal.place(&paths, drawn, hand)
			})
			if err != nil {
				return err
			}
		}
		visit(i, paths)
	}
	return nil
}
