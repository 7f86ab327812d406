package handlers

import (
	"context"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/holiday"
)

type suggestion struct {
	Places []string `json:"places" doc:"Those on whose holidays the column stands out, the likeliest first. There may be none."`
}

func (h *Handlers) suggestHolidays(ctx context.Context, in *struct {
	ByID
	Column string `query:"column" required:"true"`
},
) (*reply[suggestion], error) {
	data, err := h.Catalog.NewestTable(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	column, err := data.Column(in.Column)
	if err != nil {
		return nil, err
	}
	if !holiday.IsByDay(data.Timeline) {
		return nil, fault.Invalidf("holidays can be suggested only for rows of days, or of parts of days")
	}
	return answer(suggestion{append([]string{}, holiday.Suggest(data, column)...)}, nil)
}
