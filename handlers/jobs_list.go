package handlers

import (
	"context"
	"net/http"

	"github.com/a-h/templ"

	"github.com/prequel/prequel/internal/view"
	"github.com/prequel/prequel/store"
	"github.com/prequel/prequel/templates"
)

type jobQuery struct {
	Paging
	Dataset string `query:"dataset" doc:"List only the jobs of this dataset."`
}

type jobList struct {
	Jobs []store.Job `json:"jobs"`
	Next string      `json:"next,omitempty" doc:"Pass it as before to get the next page."`
}

func (h *Handlers) listJobs(ctx context.Context, in *jobQuery) (*reply[jobList], error) {
	fetch := func(page store.Page) ([]store.Job, error) { return h.Catalog.Jobs(ctx, in.Dataset, page) }
	jobs, next, err := paged(store.Page(in.Paging), fetch, func(j store.Job) string { return j.ID })
	return answer(jobList{jobs, next}, err)
}

func (h *Handlers) jobsPage(r *http.Request) (templ.Component, error) {
	list, err := h.listJobs(r.Context(), &jobQuery{Paging: pagingOf(r)})
	return templates.Jobs(view.Jobs(list.Body.Jobs), list.Body.Next), err
}
