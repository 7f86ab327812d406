package report

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/internal/figure"
	"github.com/prequel/prequel/engine/smc"
)

// Sampler reports on the tempering stages in an archive of any kind of job that has them.
type Sampler struct {
	Archive Archive
	Stages  Part[Staged]
	smc.Size
	// Exact says that the kernel is Metropolis-adjusted.
	Exact bool
}

// Staged is what those kinds' records have in common.
type Staged struct {
	Episode int
	Gamma   float64
	Stages  []smc.Stage
}

func (m Sampler) writeStages(_ context.Context, w io.Writer, _ Selection) error {
	records, err := m.Stages.All(m.Archive)
	if err != nil {
		return err
	}
	out := csv.NewWriter(w, "episode", "island", "stage", "temperature", "ess", "forced", "moved", "gamma",
		"log_evidence", "kinetic_temperature", "retries", "acceptance")
	for _, record := range records {
		for _, stage := range record.Stages {
			kinetic, acceptance := math.NaN(), math.NaN()
			if stage.Moved && m.Exact {
				acceptance = stage.Acceptance
			} else if stage.Moved {
				kinetic = stage.Kinetic
			}
			out.Integers(record.Episode, stage.Island, stage.Stage).Numbers(stage.Temperature, stage.ESS)
			out.Plain(strconv.FormatBool(stage.Forced)).Plain(strconv.FormatBool(stage.Moved))
			out.Numbers(record.Gamma, stage.LogEvidence, kinetic).Integers(stage.Retries).Numbers(acceptance).EndRow()
		}
	}
	return out.Close()
}

// nameIsland names the islands only while each has a colour of its own.
func nameIsland(f *figure.Figure, island, islands int, marks ...plot.Thumbnailer) {
	if islands <= figure.Colours() {
		f.AddToLegend(fmt.Sprintf("Island %d", island+1), marks...)
	}
}

func (m Sampler) drawESS(_ context.Context, _ Selection, f *figure.Figure) error {
	records, err := m.Stages.All(m.Archive)
	islands, before := make([]plotter.XYs, m.Islands), 0
	for _, record := range records {
		longest := 0
		for _, stage := range record.Stages {
			islands[stage.Island-1] = append(islands[stage.Island-1],
				plotter.XY{X: float64(before + stage.Stage), Y: stage.ESS})
			longest = max(longest, stage.Stage)
		}
		before += longest
	}
	for i, points := range islands {
		nameIsland(f, i, len(islands), f.Dots(points, figure.Colour(i), 1.2))
	}
	particles := float64(m.Particles())
	f.AddToLegend("Target", f.Guide(m.ESSTarget*particles))
	f.X.Tick.Marker = figure.RoundTicks{Whole: true}
	f.X.Label.Text = "Stage, counted over all episodes"
	f.Y.Label.Text = "ESS"
	f.Y.Min = 0
	f.Y.Max = particles
	return err
}

func (m Sampler) drawTempering(_ context.Context, s Selection, f *figure.Figure) error {
	const earlier = 30
	s.Episode = cmp.Or(s.Episode, m.Archive.Episode())
	f.Title.Text += fmt.Sprintf(", episode %d", s.Episode)
	f.X.Label.Text = "Stage"
	f.X.Tick.Marker = figure.RoundTicks{Whole: true}
	f.Y.Label.Text = "Temperature"
	return m.Stages.Each(m.Archive, s.Episode-earlier, s.Episode, func(record Staged) error {
		islands := make([]plotter.XYs, m.Islands)
		for _, stage := range record.Stages {
			islands[stage.Island-1] = append(islands[stage.Island-1],
				plotter.XY{X: float64(stage.Stage), Y: stage.Temperature})
		}
		for i, points := range islands {
			points = append(plotter.XYs{{}}, points...)
			if record.Episode < s.Episode {
				f.Line(points, figure.Faint, 0.6)
			} else {
				nameIsland(f, i, len(islands), f.Line(points, figure.Colour(i), 1.6),
					f.Dots(points, figure.Colour(i), 2))
			}
		}
		return nil
	})
}

// Health has the lines of StagesChart, MovesChart and EvidenceChart, by name.
func (m Sampler) Health() (map[string]Lines, error) {
	records, err := m.Stages.All(m.Archive)
	byIsland := func(of func([]smc.Stage) float64) func(int) []float64 {
		return func(i int) (values []float64) {
			for island := 1; island <= m.Islands && len(records[i].Stages) > 0; island++ {
				values = append(values, of(slices.DeleteFunc(slices.Clone(records[i].Stages),
					func(stage smc.Stage) bool { return stage.Island != island })))
			}
			return values
		}
	}
	stages := NewLines("Stages", len(records))
	evidence := NewLines("Log normalising constant", len(records))
	stages.Add(Curve{Label: "All"}, byIsland(func(all []smc.Stage) float64 { return float64(len(all)) }))
	stages.Add(Curve{Label: "Forced"}, byIsland(func(all []smc.Stage) float64 {
		return float64(len(slices.DeleteFunc(all, func(stage smc.Stage) bool { return !stage.Forced })))
	}))
	constants := byIsland(func(all []smc.Stage) float64 { return all[len(all)-1].LogEvidence })
	summary := ""
	// Beside the constant itself, the range is too thin to see.
	if n := len(records); n > 0 && len(records[n-1].Stages) > 0 {
		newest := constants(n - 1)
		summary = fmt.Sprintf("Now %.1f, range %.1f", stat.Mean(newest, nil), slices.Max(newest)-slices.Min(newest))
	}
	evidence.Add(Curve{Label: summary}, constants)

	label, ideal := "Kinetic temperature", 1.0
	if m.Exact {
		label, ideal = "Acceptance", smc.WantedAcceptance
	}
	moves := NewLines(label, len(records))
	moves.Add(Curve{Label: label}, byIsland(func(all []smc.Stage) (mean float64) {
		moved := slices.DeleteFunc(all, func(stage smc.Stage) bool { return !stage.Moved })
		for _, stage := range moved {
			mean += stage.Kinetic + stage.Acceptance // A kernel reports only one.
		}
		return mean / float64(len(moved))
	}))
	moves.AddIdeal("Ideal", ideal)
	return map[string]Lines{"stages_per_episode": stages, "moves": moves, "evidence": evidence}, err
}

// Files are the table of stages, and their two figures.
func (m Sampler) Files() []File {
	return slices.Concat(
		[]File{{Name: "stages.csv", Description: "Every tempering stage", Write: m.writeStages}},
		FigureFiles(ESSChart, m.drawESS),
		FigureFiles(TemperingChart, m.drawTempering),
	)
}

// The charts of a sampler.
var (
	ESSChart = Chart{
		Name: "ess", Data: "stages.csv", Title: "Effective sample size",
		Caption: "One dot for each tempering stage. On the dashed target is healthy; far below it, a stage was " +
			"forced to hurry.",
	}
	TemperingChart = Chart{
		Name: "tempering", Data: "stages.csv", Title: "Tempering schedule",
		Caption: "An episode is in once its temperature reaches 1. The more it surprises the model, the more stages " +
			"that takes. Earlier episodes are faint.",
	}
	StagesChart = Chart{
		Name: "stages_per_episode", Data: "stages_per_episode.csv", Title: "Stages in each episode",
		Caption: "The cost of each episode. Forced stages took a longer step than the ESS target allows, to keep " +
			"within max_stages.",
	}
	MovesChart = Chart{
		Name: "moves", Data: "moves.csv", Title: "Health of the moves",
		Caption: "A kinetic temperature well above the dashed line means that the particles run hot. " +
			"Acceptance should be at or above it.",
	}
	EvidenceChart = Chart{
		Name: "evidence", Data: "evidence.csv", Title: "Log normalising constant",
		Caption: "The mean over islands, and their range. Trust it only where that range is within a unit or two, " +
			"as it is under hmc.",
	}
)
