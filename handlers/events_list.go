package handlers

import (
	"context"
	"encoding/json"
)

type eventList struct {
	Events []json.RawMessage `json:"events" doc:"Up to 1000 events, each with seq, type and time. Ask again after the last seq until none come."`
}

func (h *Handlers) listEvents(ctx context.Context, in *struct {
	ByID
	After int64 `query:"after" minimum:"0" doc:"Give the events whose seq is greater."`
},
) (*reply[eventList], error) {
	events, err := h.Catalog.Events(ctx, in.ID, in.After, 1000)
	return answer(eventList{events}, err)
}
