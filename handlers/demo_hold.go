package handlers

import "context"

// holdDemo does nothing on a server with no demonstration.
func (h *Handlers) holdDemo(context.Context, *struct{}) (*struct{}, error) {
	if h.Demo != nil {
		h.Demo.Hold()
	}
	return nil, nil
}
