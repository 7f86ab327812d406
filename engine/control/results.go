package control

import (
	"context"
	"io"
	"maps"
	"slices"
	"sort"
	"strconv"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/internal/csv"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/report"
)

// Results are the results of a job as of its newest checkpoint.
type Results struct {
	Job     *Job
	Archive report.Archive
}

var recordPart = report.Part[Record]{Name: report.RecordPart, Decode: decodeRecord}

func (c Results) sampler() report.Sampler {
	decode := func(data []byte) (report.Staged, error) {
		record, err := decodeRecord(data)
		return report.Staged{Episode: record.Episode, Gamma: record.Gamma, Stages: record.Stages}, err
	}
	stages := report.Part[report.Staged]{Name: report.RecordPart, Decode: decode}
	return report.Sampler{Archive: c.Archive, Stages: stages, Size: c.Job.Settings.Size}
}

// episodeCharts are the returnCharts and healthCharts, by name.
func (c Results) episodeCharts() (map[string]report.Lines, error) {
	charts, err := c.sampler().Health()
	if err != nil {
		return nil, err
	}
	records, err := recordPart.All(c.Archive)
	var curves []learning
	for _, method := range c.Job.Settings.Methods {
		curves = append(curves, learningOf(method, records))
	}
	delete(charts, report.EvidenceChart.Name)
	maps.Copy(charts, returnLines(curves))
	return charts, err
}

func (c Results) files() report.Catalogue {
	var noModel string
	if s := c.Job.Settings; s.Methods[0] == ModelFree {
		noModel = "no agent of this job has a model"
	} else if c.Archive.Episode() < s.RandomEpisodes {
		noModel = "there is no model until the random episodes are over"
	}
	tables := []report.File{
		{Name: "returns.csv", Description: "Each agent's return after each episode", Write: c.writeReturns},
		{Name: "policy.csv", Description: "The weights of each agent's policy", Write: c.writePolicy},
		{Name: "transitions.csv", Description: "All the real experience", Write: c.writeTransitions},
	}
	ofModel := slices.Concat(
		report.Posterior(c.posterior).Files(false), c.sampler().Files(),
		report.ChartFiles(healthCharts, c.episodeCharts),
	)
	return slices.Concat(tables, report.ChartFiles(returnCharts, c.episodeCharts), report.MarkAbsent(noModel, ofModel))
}

func (c Results) posterior(s report.Selection) (sample report.Sample, err error) {
	state, err := report.State(c.Archive, s.Episode, decodeState)
	if err != nil {
		return sample, err
	}
	if state.Episode < c.Job.Settings.RandomEpisodes {
		return sample, fault.Invalidf("episode %d is one of the random ones, before there is a model", state.Episode)
	}
	sample.Islands, sample.Layout = c.Job.Posterior(state)
	sample.Caveats = note.Notes{report.Approximate(c.Job.Settings.CarrySteps)}
	sample.Caveats = append(sample.Caveats, report.MostlyForced(state.Agents[0].Islands)...)
	return sample, nil
}

func (c Results) writeReturns(_ context.Context, w io.Writer, _ report.Selection) error {
	out := csv.NewWriter(w, "method", "episode", "real_steps", "return", "distance")
	return out.CloseAfter(recordPart.Each(c.Archive, 1, c.Archive.Episode(), func(record Record) error {
		for _, r := range record.Results {
			out.Text(r.Method).Integers(record.Episode, r.RealSteps).Numbers(r.Return).Values(r.Distance).EndRow()
		}
		return nil
	}))
}

func (c Results) writePolicy(_ context.Context, w io.Writer, selection report.Selection) error {
	state, err := report.State(c.Archive, selection.Episode, decodeState)
	learner := c.Job.learner(state.World.Spec)
	out := csv.NewWriter(w, learner.policyColumns()...)
	for agent, a := range state.Agents {
		learner.writePolicy(out, c.Job.Settings.Methods[agent], state.World.Spec, a.Policy)
	}
	return out.CloseAfter(err)
}

func (c Results) writeTransitions(_ context.Context, w io.Writer, _ report.Selection) error {
	state, err := report.State(c.Archive, 0, decodeState)
	header := []string{"method", "episode", "reward", "terminated"}
	for i, name := range []string{"observation", "action", "next"} {
		for _, number := range nn.Count([]int{state.World.Observations, state.World.Actions}[i%2]) {
			header = append(header, name+number)
		}
	}
	out := csv.NewWriter(w, header...)
	for agent, a := range state.Agents {
		for i, x := 0, a.Experience; i < x.Steps(); i++ {
			out.Text(c.Job.Settings.Methods[agent]).Integers(sort.SearchInts(x.Starts, i+1)).Weight(x.Rewards[i]).
				Plain(strconv.FormatBool(x.Terminated[i]))
			for _, v := range slices.Concat(x.At(i)) {
				out.Weight(v)
			}
			out.EndRow()
		}
	}
	return out.CloseAfter(err)
}
