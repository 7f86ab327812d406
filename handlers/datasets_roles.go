package handlers

import (
	"context"

	"github.com/prequel/prequel/engine/assimilate"
)

type roles struct {
	Columns []string `json:"columns" doc:"Those of numbers."`
	Texts   []string `json:"texts" doc:"Those of text that can be covariates."`
	Targets []string `json:"targets" doc:"Those that a job forecasts if it names none."`
	Known   []string `json:"known" doc:"Those that it then takes as known in advance."`
}

func (h *Handlers) getRoles(ctx context.Context, in *ByID) (*reply[roles], error) {
	table, err := h.Catalog.NewestTable(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	targets, known := assimilate.DefaultRoles(table, nil, 0)
	return answer(roles{table.Variables(), table.Texts(), targets, append([]string{}, known...)}, nil)
}
