package web

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/gorilla/websocket"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/handlers"
)

const (
	writeWait    = 10 * time.Second // a client that takes longer is dropped, and replays when it is back
	pingInterval = 30 * time.Second
)

var upgrader = websocket.Upgrader{
	CheckOrigin: func(*http.Request) bool { return true }, // The origin guard has already run.
	Error: func(w http.ResponseWriter, _ *http.Request, status int, reason error) {
		handlers.WriteProblem(w, status, reason.Error())
	},
}

// stream sends a job's stored events and then its new ones, until the client leaves.
func (h *hub) stream(pages *handlers.Handlers) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		job := r.PathValue("id")
		after, err := strconv.ParseInt(cmp.Or(r.URL.Query().Get("after"), "0"), 10, 64)
		if err != nil || after < 0 {
			err = fault.Invalidf("after must be the seq of an event, or 0")
		} else {
			_, err = h.store.LastEvent(r.Context(), job)
		}
		if err != nil {
			pages.Fail(w, r, err)
			return
		}
		conn, err := upgrader.Upgrade(w, r, nil)
		if err != nil {
			return
		}
		defer func() { _ = conn.Close() }()

		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		go func() {
			defer cancel()
			readUntilClosed(conn)
		}()
		reason := websocket.FormatCloseMessage(websocket.CloseGoingAway, "")
		if err := h.send(ctx, conn, job, after); fault.KindOf(err) == fault.NotFound {
			reason = websocket.FormatCloseMessage(websocket.CloseNormalClosure, "the job was deleted")
		}
		_ = conn.WriteControl(websocket.CloseMessage, reason, time.Now().Add(time.Second))
	}
}

// readUntilClosed handles the client's control frames, and gives up on one that stops answering pings.
func readUntilClosed(conn *websocket.Conn) {
	extend := func(string) error { return conn.SetReadDeadline(time.Now().Add(3 * pingInterval)) }
	conn.SetReadLimit(1024)
	conn.SetPongHandler(extend)
	for err := extend(""); err == nil; {
		_, _, err = conn.NextReader()
	}
}

func (h *hub) send(ctx context.Context, conn *websocket.Conn, job string, after int64) error {
	write := func(kind int, data []byte) error {
		if err := conn.SetWriteDeadline(time.Now().Add(writeWait)); err != nil {
			return err
		}
		return conn.WriteMessage(kind, data)
	}
	for ping := time.Tick(pingInterval); ; {
		events, err := h.next(ctx, job, after)
		for i := 0; i < len(events) && err == nil; i++ {
			err = write(websocket.TextMessage, events[i])
		}
		after += int64(len(events))
		if err != nil {
			return err
		}
		select {
		case <-ping:
			if err := write(websocket.PingMessage, nil); err != nil {
				return err
			}
		default:
		}
	}
}
