package assimilate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/forecast/learned"
	"github.com/prequel/prequel/engine/table"
)

// FewestSteps is the least that any model can forecast from.
const FewestSteps = learned.FewestSteps

// usualFewestSteps is the length below which nothing useful can be learned from the data alone.
const usualFewestSteps = 20

// newTask gives the columns their roles.
func (s *Settings) newTask(data *table.Table) (*forecast.Task, error) {
	if data.Grid != nil && (len(s.Targets) == 0 || slices.Equal(s.Targets, []string{data.Grid.Variable})) {
		return s.newGridTask(data)
	}
	if s.Patch > 0 {
		return nil, fault.Invalidf("patch is for a whole grid: a NetCDF file, " +
			"or a table with columns time, lat, lon and a value")
	}
	if err := s.chooseRoles(data); err != nil {
		return nil, err
	}
	return forecast.NewTask(data.AsRecorded(s.Inputs()), s.Roles)
}

// newGridTask has every cell of a grid as a target.
func (s *Settings) newGridTask(data *table.Table) (*forecast.Task, error) {
	if len(s.Inputs()) > 0 || len(s.Groups) > 0 {
		return nil, fault.Invalidf("a grid takes its covariates from the reading option of that name, and has no " +
			"groups; leave out known, past, static, censored, holidays and groups")
	}
	if err := s.checkGridCovariates(data); err != nil {
		return nil, err
	}
	if s.Patch > 0 && !s.IsPlainEnergy() {
		return nil, fault.Invalidf("patch is for the energy score, with beta 1")
	}
	s.Targets = []string{data.Grid.Variable}
	task, err := forecast.NewTask(data, forecast.Roles{Targets: data.Columns[:data.Grid.Cells()]})
	if err != nil {
		return nil, err
	}
	task.Grid = data.Grid
	task.GridCovariates = data.CovariateCells()
	return task, nil
}

// extendTask adds what needs the horizon: the covariates of text, the groups, and the nowcast.
func (s *Settings) extendTask(task *forecast.Task, data *table.Table, events []string) error {
	data = data.AsRecorded(s.Inputs())
	if err := task.AddTexts(data, s.Roles, events); err != nil {
		return err
	}
	if err := task.AddGroups(data, s.Groups); err != nil {
		return err
	}
	task.AddRevisions()
	return nil
}

// checkPlanning refuses what the job's model cannot use, and puts the quantiles in order.
func (s *Settings) checkPlanning(knowsEvents, isDeclared bool) (err error) {
	switch {
	case !knowsEvents && (s.Holidays != "" || s.Censored != "" || len(s.Static) > 0):
		return fault.Invalidf("holidays, censored and static are for model=learned, and this job's model is %s",
			s.Model)
	case !knowsEvents && !s.IsEmpty():
		return fault.Invalidf("quantity, bounds and effects are for model=learned, and this job's model is %s", s.Model)
	case isDeclared && len(s.Groups) > 0:
		return fault.Invalidf("groups: a model of your own describes one series, and cannot forecast a sum of several")
	}
	s.Quantiles, err = ExtraLevels(s.Quantiles)
	return cmp.Or(err, s.CheckLeadTime(s.LeadTime))
}

// checkEvaluation refuses what the task has no use for.
func (s *Settings) checkEvaluation(task *forecast.Task) error {
	switch {
	case s.TotalsBy != "" && !task.Timeline.IsCalendar():
		return fault.Invalidf("totals_by is for data with dates; use lead_time")
	case s.TotalsBy != "" && daysIn(s.TotalsBy) < daysIn(task.Timeline.Step()):
		return fault.Invalidf("totals_by is %s, which is shorter than the time step of %s", s.TotalsBy,
			task.Timeline.Step())
	case task.Grid != nil && (s.TotalsBy != "" || s.Surprises == "all" || s.Combine):
		return fault.Invalidf("totals_by, surprises and combine are for series, and not for a whole grid")
	}
	return nil
}

// daysIn is the rough length of an ISO 8601 duration.
func daysIn(duration string) float64 {
	months, fixed := table.ParseDuration(duration)
	return 31*float64(months) + fixed.Hours()/24
}

// CheckLeadTime refuses a lead time beyond the horizon.
func (s *Settings) CheckLeadTime(steps int) error {
	if steps > s.Horizon {
		return fault.Invalidf("lead_time is %d, which is beyond the horizon of %d; lower it, or start a job with a "+
			"longer horizon", steps, s.Horizon)
	}
	return nil
}

func (s *Settings) checkLength(steps, fewest int) error {
	switch {
	case s.Follow && s.Holdout > 0:
		return fault.Invalidf("holdout keeps the newest rows out, and follow takes them in; " +
			"set holdout to 0, or follow to false")
	case steps < fewest:
		return fault.Invalidf("too few rows: the targets span %d time steps, and at least %d are needed",
			steps, fewest)
	case steps-s.Holdout < fewest:
		return fault.Invalidf("holdout is %d of %d time steps, which leaves too few rows to learn from; "+
			"lower it to %d or less", s.Holdout, steps, steps-fewest)
	case len(s.Periods) > forecast.MostPeriods:
		return fault.Invalidf("periods takes up to %d numbers", forecast.MostPeriods)
	}
	return nil
}

// complete fills in the settings that follow from the data and the model's advice, and the task with them.
func (s *Settings) complete(task *forecast.Task, advice forecast.Advice) {
	training := task.Length - s.Holdout
	usualDraws := 8
	if s.Horizon > 1 {
		usualDraws = 4
	}
	values := training * len(task.Series) * len(task.Targets)
	const usualEpisode = 100
	if s.Follow { // Each append redoes the last episode.
		advice.Episode = min(advice.Episode, usualEpisode)
	}
	s.Episode = cmp.Or(s.Episode, advice.Episode, min(usualEpisode, max(10, training/5)))
	s.BacktestEvery = cmp.Or(s.BacktestEvery, advice.BacktestEvery, backtestSpacing(values, s.Horizon))
	s.ForecastDraws = cmp.Or(s.ForecastDraws, advice.ForecastDraws, 1024)
	s.Draws = cmp.Or(s.Draws, advice.ScoreDraws, usualDraws)
	s.Bandwidth = cmp.Or(s.Bandwidth, math.Sqrt(float64(len(task.Targets))))
	s.takeSamplerAdvice(advice)
	s.Spread = cmp.Or(s.Spread, Tuned(advice.Spread))
	s.FrozenAfter = cmp.Or(s.FrozenAfter, max(1, training/s.Episode/10))
	s.Baselines = append([]string{}, s.Baselines...) // Recorded as [], it overrides a preset's.
	if s.Periods == nil {
		s.Periods = advice.Periods
	}
	if s.Periods == nil {
		s.Periods = defaultPeriods(task)
	}
	s.describe(task)
}

// describe gives a task the settings that belong to it.
func (s *Settings) describe(task *forecast.Task) {
	task.Horizon = s.Horizon
	task.Episode = s.Episode
	task.Holdout = s.Holdout
	task.Periods = s.Periods
	task.AllowNegative = s.AllowNegative
	task.Meanings = s.Meanings
	task.Scoring = s.Scoring
}

// DefaultHorizon is the shortest calendar cycle, or a quarter of a long one, or 3 for a grid. Where whole days are
// closed, it is a week. It is within a tenth of the steps.
func DefaultHorizon(data *table.Table, steps int) int {
	cycles := data.Timeline.Cycles()
	first := slices.IndexFunc(cycles, func(cycle float64) bool { return cycle > 4 })
	horizon := 10.0
	switch {
	case data.Grid != nil && data.MovingCovariate() != "":
		return 1
	case data.Grid != nil:
		horizon = 3
	case first >= 0 && cycles[first] <= 48:
		horizon = cycles[first]
		longer := cycles[min(first+1, len(cycles)-1)]
		if longer <= 7*horizon && pausesEachCycle(data, int(horizon), longer) {
			horizon = longer
		}
	case first >= 0:
		horizon = min(24, cycles[first]/4)
	case len(cycles) > 0:
		horizon = cycles[0]
	}
	return max(1, min(int(math.Round(horizon)), steps/10))
}

// backtestSpacing keeps the backtest near 50,000 rows, but leaves no step without a forecast. A
// prime spacing lets origins fall at every point of the calendar's cycles.
func backtestSpacing(values, horizon int) int {
	for _, spacing := range []int{1, 5, 11, 23, 47, 97, 199, 499} {
		if spacing <= horizon && values*horizon/spacing <= 50_000 {
			return spacing
		}
	}
	return horizon
}

func (s *Settings) takeSamplerAdvice(advice forecast.Advice) {
	s.CarrySteps = cmp.Or(s.CarrySteps, &advice.CarrySteps)
	if advice.CarrySteps > 0 && *s.CarrySteps > 0 && cmp.Or(s.Kernel, "preconditioned") == "preconditioned" {
		s.Vary = cmp.Or(s.Vary, "biases")
		s.Size = s.Or(advice.ShiftedSampler)
	}
	s.Size = s.Or(advice.Sampler)
	s.Leapfrogs = cmp.Or(s.Leapfrogs, advice.Leapfrogs)
}

// fitSampler fills in what follows from the forecaster, and checks that the sampler can serve it.
func (s *Settings) fitSampler(f forecast.Forecaster, asksToCarry bool) error {
	const mostExact = 64
	hasGradient, parameters := is[forecast.Differentiable](f), f.Layout().Size()
	readable, isReadable := f.(forecast.Readable)
	wantsExact := is[forecast.Pooled](f) || isReadable && len(readable.Coefficients()) <= mostExact
	s.Fill(s.Episode, hasGradient, wantsExact)
	kernel := s.NewKernel()
	if kernel.Exact() || s.Islands == 1 {
		s.Spread = cmp.Or(s.Spread, 1)
	}
	particles := s.Islands * s.Particles()
	switch {
	case !is[forecast.Scored](f) && !is[forecast.Batched](f) && !is[forecast.Pooled](f):
		return fmt.Errorf("the forecaster %s has no loss: it is not Scored, Batched or Pooled", f.Traits().Name)
	case !hasGradient && (kernel.NeedsGradient() || slices.ContainsFunc(trainedBaselines, s.HasBaseline)):
		return fault.Invalidf("this forecaster has no gradient, so it takes only kernel=metropolis, " +
			"and none of the baselines finetuned, ensemble and offline")
	case asksToCarry && s.Kernel != "preconditioned": // Recorded settings never do: Fill has set the steps to 0.
		return fault.Invalidf("carry_steps is for kernel=preconditioned, and this job's kernel is %s; "+
			"set that kernel, or carry_steps=0", s.Kernel)
	case s.Vary == "biases" && !slices.Contains(sharedWeights(f), 0):
		return fault.Invalidf("vary=biases is for a network, and this forecaster has no biases")
	case s.Asymptotics && (s.Kernel != "hmc" || is[forecast.Pooled](f) || parameters < 2 || parameters > 200):
		return fault.Invalidf("asymptotics needs an exact posterior of 2 to 200 coefficients; " +
			"use model=linear with kernel=hmc, or turn it off")
	case float64(particles)*float64(parameters) > maxValues:
		return fault.Invalidf("%d particles of %d parameters are more than the limit of %d values; "+
			"lower islands, chains, chain_length, hidden or head%s", particles, parameters, maxValues, s.adviceOnSize())
	}
	return nil
}

// adviceOnSize ends the refusal of a job that is too large, if its many targets are the cause.
func (s *Settings) adviceOnSize() string {
	const many = 10
	if len(s.Targets) < many {
		return ""
	}
	return ". With so many targets, set series=columns, which forecasts each column as a series of its own"
}

// maxValues bounds the floats in the particles, and in the work on any one example.
const maxValues = 50_000_000
