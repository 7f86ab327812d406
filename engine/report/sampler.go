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

	"github.com/prequel/prequel/engine/smc"
)

// sampler reports on the tempering stages in an archive of any kind of job that has them.
type sampler struct {
	archive            Archive
	islands, particles int
	essTarget          float64
	exact              bool
}

// staged is the part that those kinds' records have in common.
type staged struct {
	Episode int
	Gamma   float64
	Stages  []smc.Stage
}

func (r Results) sampler() sampler {
	s := r.Job.Settings
	return sampler{r.Archive, s.Islands, s.Chains * s.ChainLength, s.ESSTarget, s.Kernel == "hmc"}
}

func (m sampler) records() ([]staged, error) { return RecordsOf[staged](m.archive) }

func (m sampler) writeStages(_ context.Context, w io.Writer, _ Selection) error {
	records, err := m.records()
	if err != nil {
		return err
	}
	s := newSheet(w, "episode", "island", "stage", "temperature", "ess", "forced", "moved", "gamma", "log_evidence", "kinetic_temperature", "retries", "acceptance")
	for _, record := range records {
		for _, stage := range record.Stages {
			kinetic, acceptance := math.NaN(), math.NaN()
			if stage.Moved && m.exact {
				acceptance = stage.Acceptance
			} else if stage.Moved {
				kinetic = stage.Kinetic
			}
			s.integers(record.Episode, stage.Island, stage.Stage).numbers(stage.Temperature, stage.ESS)
			s.plain(strconv.FormatBool(stage.Forced)).plain(strconv.FormatBool(stage.Moved))
			s.numbers(record.Gamma, stage.LogEvidence, kinetic).integers(stage.Retries).numbers(acceptance).endRow()
		}
	}
	return s.close()
}

// islandLegend names the islands only while each has a colour of its own.
func (f *figure) islandLegend(island, islands int, marks ...plot.Thumbnailer) {
	if islands <= len(palette) {
		f.legend(fmt.Sprintf("Island %d", island+1), marks...)
	}
}

func (m sampler) drawESS(_ Selection, f *figure) error {
	records, err := m.records()
	islands, before := make([]plotter.XYs, m.islands), 0
	for _, record := range records {
		longest := 0
		for _, stage := range record.Stages {
			islands[stage.Island-1] = append(islands[stage.Island-1], plotter.XY{X: float64(before + stage.Stage), Y: stage.ESS})
			longest = max(longest, stage.Stage)
		}
		before += longest
	}
	for i, points := range islands {
		f.islandLegend(i, len(islands), f.dots(points, paletteColour(i), 1.2))
	}
	particles := float64(m.particles)
	f.legend("Target", f.guide(m.essTarget*particles))
	f.X.Tick.Marker = roundTicks{whole: true}
	f.X.Label.Text, f.Y.Label.Text, f.Y.Min, f.Y.Max = "Stage, counted over all episodes", "ESS", 0, particles
	return err
}

func (m sampler) drawTempering(s Selection, f *figure) error {
	const earlier = 30
	s.Episode = cmp.Or(s.Episode, m.archive.Episode())
	f.Title.Text += fmt.Sprintf(", episode %d", s.Episode)
	f.X.Label.Text, f.X.Tick.Marker, f.Y.Label.Text = "Stage", roundTicks{whole: true}, "Temperature"
	return each(m.archive, RecordPart, s.Episode-earlier, s.Episode, func(record staged) error {
		islands := make([]plotter.XYs, m.islands)
		for _, stage := range record.Stages {
			islands[stage.Island-1] = append(islands[stage.Island-1], plotter.XY{X: float64(stage.Stage), Y: stage.Temperature})
		}
		for i, points := range islands {
			points = append(plotter.XYs{{}}, points...)
			if record.Episode < s.Episode {
				f.line(points, faint, 0.6)
			} else {
				f.islandLegend(i, len(islands), f.line(points, paletteColour(i), 1.6), f.dots(points, paletteColour(i), 2))
			}
		}
		return nil
	})
}

// health has those charts of Health that need nothing but the stages.
func (m sampler) health() (map[string]Lines, error) {
	records, err := m.records()
	byIsland := func(of func([]smc.Stage) float64) func(int) []float64 {
		return func(i int) (values []float64) {
			for island := 1; island <= m.islands && len(records[i].Stages) > 0; island++ {
				values = append(values, of(slices.DeleteFunc(slices.Clone(records[i].Stages), func(stage smc.Stage) bool { return stage.Island != island })))
			}
			return values
		}
	}
	stages, evidence := NewLines("Stages", len(records)), NewLines("Log normalising constant", len(records))
	stages.Add(Curve{Label: "All"}, byIsland(func(all []smc.Stage) float64 { return float64(len(all)) }))
	stages.Add(Curve{Label: "Forced"}, byIsland(func(all []smc.Stage) float64 {
		return float64(len(slices.DeleteFunc(all, func(stage smc.Stage) bool { return !stage.Forced })))
	}))
	constants, summary := byIsland(func(all []smc.Stage) float64 { return all[len(all)-1].LogEvidence }), ""
	if n := len(records); n > 0 && len(records[n-1].Stages) > 0 { // Beside the constant itself, the range is too thin to see.
		newest := constants(n - 1)
		summary = fmt.Sprintf("Now %.1f, range %.1f", stat.Mean(newest, nil), slices.Max(newest)-slices.Min(newest))
	}
	evidence.Add(Curve{Label: summary}, constants)

	label, ideal := "Kinetic temperature", 1.0
	if m.exact {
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

// files are the table of stages, and their two figures.
func (m sampler) files() []File {
	files := []File{{Name: "stages.csv", Description: "Every tempering stage", write: m.writeStages}}
	for i, draw := range []func(Selection, *figure) error{m.drawESS, m.drawTempering} {
		files = append(files, figureFiles(stageCharts[i], func(_ context.Context, s Selection, f *figure) error { return draw(s, f) })...)
	}
	return files
}

var stageCharts = []Chart{
	{Name: "ess", Data: "stages.csv", Title: "Effective sample size", Caption: "One dot for each tempering stage. On the dashed target is healthy; far below it, a stage was forced to hurry."},
	{Name: "tempering", Data: "stages.csv", Title: "Tempering schedule",
		Caption: "An episode is in once its temperature reaches 1. The more it surprises the model, the more stages that takes. Earlier episodes are faint."},
}
