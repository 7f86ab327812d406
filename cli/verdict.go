package cli

import (
	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/control"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/report"
)

// sayVerdict says how far a finished job's results can be trusted.
func sayVerdict(c console, job *engine.Job, archive report.Archive) error {
	if results, wrongKind := job.Results(archive); wrongKind == nil {
		return sayOfForecasts(c, results)
	} else if job.Settings.Kind == engine.Control {
		records, err := report.RecordsOf[control.Record](archive)
		for i := 0; err == nil && i < len(records[0].Results); i++ {
			r := records[len(records)-1].Results[i]
			c.sayf("%s: a return of %.4g after %d real steps.", r.Method, r.Return, r.RealSteps)
		}
		return err
	}
	inference, err := job.Inference(archive)
	if err != nil {
		return err
	}
	view, err := inference.View()
	for _, finding := range view.Findings {
		c.sayf("%s", finding.Text)
	}
	return err
}

// sayOfForecasts says how the first few targets' forecasts have fared.
func sayOfForecasts(c console, results report.Results) error {
	const most = 3
	var trust report.Trust
	for target := range min(most, len(results.Job.Recorded().Targets)) {
		var err error
		if trust, err = results.Trust(report.Selection{Target: target}); err != nil {
			return err
		}
		for _, finding := range trust.Findings {
			c.sayf("%s: %s", fault.Quote(trust.Target), finding.Text)
		}
	}
	c.sayf("%s", trust.Basis)
	return nil
}
