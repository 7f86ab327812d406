package report

import (
	"cmp"
	"context"
	"io"
	"maps"
	"math"
	"slices"
	"sort"
	"strconv"

	"github.com/prequel/prequel/engine/control"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/internal/nn"
)

// Control is a control job's results as of its newest checkpoint.
type Control struct {
	Job     *control.Job
	Archive Archive
}

// ReturnCharts are those of how the agents do.
var ReturnCharts = []Chart{
	{Name: "return_by_steps", Data: "return_by_steps.csv", Title: "Return", Caption: "Of each agent's policy, in runs that it does not learn from, against the real steps that it has learned from."},
	{Name: "return_by_episode", Data: "return_by_episode.csv", Title: "Return by episode", Caption: "Every agent has the same number of real episodes. Those that last longer give more steps."},
	{Name: "distance", Data: "distance.csv", Title: "Forward distance", Caption: "In those same runs, where the environment tells it. A high return with no distance is standing still."},
}

// Learning is one method's results in some jobs, by job and episode.
type Learning struct {
	Label string
	Runs  [][]control.Result
}

// LearningOf takes each job's records.
func LearningOf(method string, jobs ...[]control.Record) Learning {
	l := Learning{MethodLabel(method), make([][]control.Result, len(jobs))}
	for job, records := range jobs {
		for _, record := range records {
			if i := slices.IndexFunc(record.Results, func(r control.Result) bool { return r.Method == method }); i >= 0 {
				l.Runs[job] = append(l.Runs[job], record.Results[i])
			}
		}
	}
	return l
}

// AtSteps is a score on the line between a run's results, and NaN beyond them.
func AtSteps(run []control.Result, steps float64, score func(control.Result) float64) float64 {
	i := sort.Search(len(run), func(i int) bool { return float64(run[i].RealSteps) >= steps })
	if i < len(run) && float64(run[i].RealSteps) == steps {
		return score(run[i])
	} else if i == 0 || i == len(run) {
		return math.NaN()
	}
	before, after := run[i-1], run[i]
	return score(before) + (score(after)-score(before))*(steps-float64(before.RealSteps))/float64(after.RealSteps-before.RealSteps)
}

// ReturnOf is a score for AtSteps.
func ReturnOf(r control.Result) float64 { return r.Return }

// DistanceOf is another.
func DistanceOf(r control.Result) float64 { return float64(r.Distance) }

// ReturnLines draws the ReturnCharts. A curve by steps goes only where all of its runs that have begun do.
func ReturnLines(curves []Learning) map[string]Lines {
	const mostPoints = 1000
	var steps []float64
	episodes := 0
	for _, c := range curves {
		for _, r := range slices.Concat(c.Runs...) {
			steps = append(steps, float64(r.RealSteps))
		}
		for _, run := range c.Runs {
			episodes = max(episodes, len(run))
		}
	}
	slices.Sort(steps)
	x, byEpisode := []float64{}, NewLines("Return", episodes)
	for part := range slices.Chunk(slices.Compact(steps), 1+len(steps)/mostPoints) {
		x = append(x, part[0])
	}
	bySteps := func(label string, score func(control.Result) float64) Lines {
		l := Lines{XLabel: "Real steps", YLabel: label, X: x, Curves: []Curve{}}
		for _, c := range curves {
			l.Add(Curve{Label: c.Label}, func(i int) (values []float64) {
				for _, run := range c.Runs {
					if len(run) > 0 {
						values = append(values, AtSteps(run, x[i], score))
					}
				}
				if slices.ContainsFunc(values, math.IsNaN) {
					return nil
				}
				return values
			})
		}
		return l
	}
	for _, c := range curves {
		byEpisode.Add(Curve{Label: c.Label}, func(i int) (values []float64) {
			for _, run := range c.Runs {
				if i < len(run) {
					values = append(values, run[i].Return)
				}
			}
			return values
		})
	}
	return map[string]Lines{"return_by_steps": bySteps("Return", ReturnOf), "return_by_episode": byEpisode, "distance": bySteps("Forward distance", DistanceOf)}
}

func (c Control) sampler() sampler {
	s := c.Job.Settings
	return sampler{archive: c.Archive, islands: s.Islands, particles: s.Chains * s.ChainLength, essTarget: s.ESSTarget}
}

// ControlHealth are the charts of Health that a control job has.
var ControlHealth = Health[:2]

// EpisodeCharts are the ReturnCharts and ControlHealth, by name.
func (c Control) EpisodeCharts(Selection) (map[string]Lines, error) {
	charts, err := c.sampler().health()
	if err != nil {
		return nil, err
	}
	records, err := RecordsOf[control.Record](c.Archive)
	var curves []Learning
	for _, method := range c.Job.Settings.Methods {
		curves = append(curves, LearningOf(method, records))
	}
	delete(charts, "evidence")
	maps.Copy(charts, ReturnLines(curves))
	return charts, err
}

// Catalogue lists the files of this kind of job.
func (c Control) Catalogue() Catalogue {
	var noModel string
	if s := c.Job.Settings; s.Methods[0] == control.ModelFree {
		noModel = "no agent of this job has a model"
	} else if c.Archive.Episode() < s.RandomEpisodes {
		noModel = "there is no model until the random episodes are over"
	}
	return slices.Concat([]File{
		{Name: "returns.csv", Description: "Each agent's return after each episode", write: c.writeReturns},
		{Name: "policy.csv", Description: "The weights of each agent's policy", write: c.writePolicy},
		{Name: "transitions.csv", Description: "All the real experience", write: c.writeTransitions},
	}, chartFiles(ReturnCharts, c.EpisodeCharts), lacking(noModel, slices.Concat(posterior(c.posterior).files(), c.sampler().files(), chartFiles(ControlHealth, c.EpisodeCharts))))
}

func (c Control) posterior(s Selection) ([][][]float32, *nn.Layout, error) {
	state, err := stateOf[control.State](c.Archive, s.Episode)
	if err != nil {
		return nil, nil, err
	} else if state.Episode < c.Job.Settings.RandomEpisodes {
		return nil, nil, fault.Invalidf("episode %d is one of the random ones, before there is a model", state.Episode)
	}
	draws, layout := c.Job.Posterior(state)
	return draws, layout, nil
}

func (c Control) writeReturns(_ context.Context, w io.Writer, _ Selection) error {
	s := newSheet(w, "method", "episode", "real_steps", "return", "distance")
	return s.closeAfter(each(c.Archive, RecordPart, 1, c.Archive.Episode(), func(record control.Record) error {
		for _, r := range record.Results {
			s.text(r.Method).integers(record.Episode, r.RealSteps).numbers(r.Return).values(r.Distance).endRow()
		}
		return nil
	}))
}

func (c Control) writePolicy(_ context.Context, w io.Writer, selection Selection) error {
	state, err := stateOf[control.State](c.Archive, selection.Episode)
	s := newSheet(w, "method", "action", "feature", "weight")
	for agent, a := range state.Agents {
		features := c.Job.Features(state.World.Spec)
		for i, weight := range a.Policy.Unscaled() {
			s.text(c.Job.Settings.Methods[agent]).integers(i/len(features) + 1).text(features[i%len(features)]).numbers(weight).endRow()
		}
	}
	return s.closeAfter(err)
}

func (c Control) writeTransitions(_ context.Context, w io.Writer, _ Selection) error {
	state, err := stateOf[control.State](c.Archive, 0)
	header := []string{"method", "episode", "reward", "terminated"}
	for i, name := range []string{"observation", "action", "next"} {
		for _, number := range nn.Count([]int{state.World.Observations, state.World.Actions}[i%2]) {
			header = append(header, name+number)
		}
	}
	s := newSheet(w, header...)
	for agent, a := range state.Agents {
		for i, x := 0, a.Experience; i < x.Steps(); i++ {
			s.text(c.Job.Settings.Methods[agent]).integers(sort.SearchInts(x.Starts, i+1)).weight(x.Rewards[i]).plain(strconv.FormatBool(x.Terminated[i]))
			for _, v := range slices.Concat(x.At(i)) {
				s.weight(v)
			}
			s.endRow()
		}
	}
	return s.closeAfter(err)
}

// Replay has the pendulum's angle, in radians, at each tenth of a second of one evaluation run, by method.
type Replay map[string][]float32

// Replay is that after the selected episode. It is empty for other environments.
func (c Control) Replay(s Selection) (Replay, error) {
	replay, episode := Replay{}, cmp.Or(s.Episode, c.Archive.Episode())
	if err := CheckFinished(c.Archive, episode); err != nil {
		return nil, err
	}
	return replay, each(c.Archive, RecordPart, episode, episode, func(record control.Record) error {
		for _, r := range record.Results {
			if r.Angles != nil {
				replay[r.Method] = r.Angles
			}
		}
		return nil
	})
}
