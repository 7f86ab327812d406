package handlers

import (
	"context"
	"time"

	"github.com/prequel/prequel/catalog"
	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/store"
)

// Waiting is the input of a route that waits for a job to catch up with its dataset.
type Waiting struct {
	Wait float64 `query:"wait" minimum:"0" maximum:"3600" default:"60" doc:"Seconds to wait for the job to take in the newest rows. After that the answer is a 409."`
}

func (w Waiting) patience() time.Duration { return time.Duration(w.Wait * float64(time.Second)) }

func (h *Handlers) forecast(ctx context.Context, in *struct {
	ByID
	Waiting
	Body *catalog.ForecastRequest
},
) (*reply[catalog.Forecast], error) {
	if in.Body == nil {
		in.Body = &catalog.ForecastRequest{}
	}
	return answer(h.Catalog.Forecast(ctx, in.ID, *in.Body, in.patience()))
}

func (h *Handlers) getFuture(ctx context.Context, in *struct {
	ByID
	Series string `query:"series" doc:"Default: the first."`
},
) (*reply[assimilate.Future], error) {
	var future assimilate.Future
	err := h.Catalog.ReadNewest(ctx, in.ID, catalog.ForecastRequest{},
		func(_ store.Job, results assimilate.Results) error {
			selection, err := results.Job.Select(in.Series, "")
			future = results.Future(selection)
			return err
		})
	return answer(future, err)
}

func (h *Handlers) getMapSteps(ctx context.Context, in *ByID) (*reply[assimilate.MapSteps], error) {
	var steps assimilate.MapSteps
	err := h.Catalog.ReadNewest(ctx, in.ID, catalog.ForecastRequest{},
		func(_ store.Job, results assimilate.Results) (err error) {
			steps, err = results.MapSteps(report.Selection{})
			return err
		})
	return answer(steps, err)
}
