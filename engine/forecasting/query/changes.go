package query

import (
	"context"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/table"
)

// Change says why the mean forecast of one target of one series is not what it was. Its lists are by time.
type Change struct {
	Series       string    `json:"series"`
	Target       string    `json:"target"`
	Times        []string  `json:"times" doc:"Those that both forecasts cover."`
	X            []float64 `json:"x" doc:"The same as a chart has them."`
	Before       []float64 `json:"before"`
	After        []float64 `json:"after"`
	Observations []float64 `json:"observations" doc:"What the new readings add, of targets and of covariates."`
	Inputs       []float64 `json:"inputs" doc:"What the revised future covariates add."`
	Learning     []float64 `json:"learning" doc:"What the posterior's own change adds."`
}

// Succession sets two forecasts of one target of one series side by side, where they have no time in common. Its lists
// are by time, with nulls where they have no value.
type Succession struct {
	Series   string         `json:"series"`
	Target   string         `json:"target"`
	Times    []string       `json:"times" doc:"Those that either forecast covers."`
	X        []float64      `json:"x" doc:"The same as a chart has them."`
	Before   []metric.Value `json:"before"`
	After    []metric.Value `json:"after"`
	Observed []metric.Value `json:"observed"`
}

// Shift is all that lies between one forecast and another.
type Shift struct {
	Changes []Change     `json:"changes" doc:"One for each series and target whose two forecasts have some time in common."`
	Apart   []Succession `json:"apart" doc:"One for each of the others that has either forecast."`
}

// Overlaps reports whether an issued forecast has some time in common with the newest.
func (j *Job) Overlaps(issue []byte) bool {
	issued, _ := j.DecodeIssue(issue) // One that cannot be read has none.
	return slices.ContainsFunc(issued, func(f forecast.Summary) bool {
		if f.Lead == forecast.Total || f.Series >= len(j.Series) {
			return false
		}
		lead := f.Step() - j.NewestOrigin(f.Series).Step
		return lead >= 0 && lead < j.Horizon
	})
}

// meanKey names a series, since its place may differ between versions of the data.
type meanKey struct {
	series       string
	target, step int
}

// Changes go from the forecast on an earlier version of the data to the newest, in three moves: the newest posterior
// takes the place of the old, then the new readings come in, and then the new future covariates. The issue is what
// the job forecast then. It is nil for a job that has learned nothing since.
func (r Results) Changes(ctx context.Context, s report.Selection, earlier *Job, issue []byte) (Shift, error) {
	j := r.Job
	all := Shift{Changes: []Change{}, Apart: []Succession{}}
	state, err := r.newestState()
	if err != nil {
		return all, err
	}
	observed, err := j.withFutureOf(earlier.data)
	if err != nil {
		return all, err
	}
	var means [3]map[meanKey]float64
	for i, job := range []*Job{earlier, observed, j} {
		means[i], err = job.newestMeans(ctx, state, j.Series[s.Series].Name, s.OneSeries)
		if err != nil {
			return all, err
		}
	}
	before := means[0]
	if issue != nil {
		issued, err := earlier.DecodeIssue(issue)
		if err != nil {
			return all, err
		}
		before = meansOf(earlier.Plan, issued)
	}
	earlierPlaces := earlier.Places()
	for _, series := range j.chosenSeries(s) {
		origins := []int{j.NewestOrigin(series).Step}
		if place, existed := earlierPlaces[j.Series[series].Name]; existed {
			origins = append(origins, earlier.NewestOrigin(place).Step)
		}
		for _, target := range j.chosenTargets(s) {
			if c := changeOf(j.Plan, series, target, before, means[0], means[1], means[2]); c.Times != nil {
				all.Changes = append(all.Changes, c)
			} else if apart := successionOf(j.Plan, series, target, origins, before, means[2]); apart.Times != nil {
				all.Apart = append(all.Apart, apart)
			}
		}
	}
	return all, nil
}

// successionOf takes the steps from which the two forecasts start.
func successionOf(p assimilate.Plan, series, target int, origins []int, before, after map[meanKey]float64) Succession {
	s := Succession{Series: p.Series[series].Name, Target: p.Targets[target]}
	for step := slices.Min(origins); step < slices.Max(origins)+p.Horizon; step++ {
		old, hasOld := before[meanKey{s.Series, target, step}]
		current, hasCurrent := after[meanKey{s.Series, target, step}]
		switch {
		case !hasOld && !hasCurrent:
			continue
		case !hasOld:
			old = math.NaN()
		case !hasCurrent:
			current = math.NaN()
		}
		s.Times = append(s.Times, p.Timeline.Label(step))
		s.X = append(s.X, p.Timeline.Position(step))
		s.Before = append(s.Before, metric.Value(old))
		s.After = append(s.After, metric.Value(current))
		s.Observed = append(s.Observed, metric.Value(p.Reported(series, target, step)))
	}
	return s
}

// changeOf takes the means before any move, and after each.
func changeOf(p assimilate.Plan, series, target int, stages ...map[meanKey]float64) Change {
	c := Change{Series: p.Series[series].Name, Target: p.Targets[target]}
	origin := p.NewestOrigin(series).Step
	for step := origin; step < origin+p.Horizon; step++ {
		var m []float64
		for _, means := range stages {
			if mean, exists := means[meanKey{c.Series, target, step}]; exists {
				m = append(m, mean)
			}
		}
		if len(m) < len(stages) {
			continue
		}
		c.Times = append(c.Times, p.Timeline.Label(step))
		c.X = append(c.X, p.Timeline.Position(step))
		c.Before = append(c.Before, m[0])
		c.Learning = append(c.Learning, m[1]-m[0])
		c.Observations = append(c.Observations, m[2]-m[1])
		c.Inputs = append(c.Inputs, m[3]-m[2])
		c.After = append(c.After, m[3])
	}
	return c
}

func meansOf(p assimilate.Plan, forecasts []forecast.Summary) map[meanKey]float64 {
	means := map[meanKey]float64{}
	for _, f := range forecasts {
		if f.Lead != forecast.Total {
			means[meanKey{p.Series[f.Series].Name, f.Target, f.Step()}] = f.Mean
		}
	}
	return means
}

// newestMeans returns the mean forecasts of every series that can be forecast, or of only the one that has a name.
func (j *Job) newestMeans(
	ctx context.Context, s assimilate.State, name string, only bool,
) (map[meanKey]float64, error) {
	wanted := slices.DeleteFunc(j.Forecastable(), func(series int) bool {
		return only && j.Series[series].Name != name
	})
	var all []forecast.Summary
	collect := func(some []forecast.Summary) error {
		all = append(all, some...)
		return nil
	}
	err := mapForecasts(ctx, j, s, wanted, j.Settings.Quantiles, SeriesForecast.Forecasts, collect)
	return meansOf(j.Plan, all), err
}

// withFutureOf returns the job as it would be with the future covariates of an earlier version of its data, where
// that has any. Series keep their places in a table as it grows.
func (j *Job) withFutureOf(old *table.Table) (*Job, error) {
	if len(j.Settings.Known) == 0 {
		return j, nil
	}
	origins, oldNames := map[int]int{}, old.SeriesNames()
	for _, item := range j.itemsOf("") {
		if s := &j.Series[item]; !s.IsLaunch && s.Source < len(oldNames) && oldNames[s.Source] == s.Name {
			origins[s.Source] = j.NewestOrigin(item).Step
		}
	}
	data := j.data.With()
	for source := range origins {
		data.Series[source].Vintages = old.Series[source].Vintages
	}
	for _, name := range j.Settings.Known {
		if data.IsText(name) {
			data = data.WithTexts(name, origins, func(source int) (texts []string) {
				for step := origins[source]; step < origins[source]+j.Horizon; step++ {
					texts = append(texts, old.Text(source, name, step))
				}
				return texts
			})
			continue
		}
		column, _ := data.Column(name) // A known covariate is a column.
		oldColumn, _ := old.Column(name)
		data = withNumbers(data, column, origins, func(source int) []float64 {
			return old.Series[source].Values(oldColumn).Between(origins[source], origins[source]+j.Horizon)
		})
	}
	return j.withTable(data)
}
