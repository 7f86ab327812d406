package web

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/prequel/prequel/handlers"
	"github.com/prequel/prequel/internal/alert"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

func (s server) awaitDelivery(added addedAlert, isReached func(store.Alert) bool) {
	Eventually("the messages to go", func() bool { return isReached(call[store.Alert](s, "GET", added.path, nil)) })
}

func TestEachAddressGetsOneMailWhateverBecomesOfTheOthers(t *testing.T) {
	t.Parallel()
	Slow(t)
	mail := NewMailServer(t)
	mail.IsFull.Store(true)
	s := newMailingServer(t, Must(alert.NewMailer(mail.RelayURL, "prequel@example.org")))
	a := s.addAlert(s.river(), fields{"above": 5, "email": "a@example.org, full@example.org, c@example.org"})
	s.awaitDelivery(a, func(a store.Alert) bool {
		return a.Undelivered == 1 && strings.Contains(a.DeliveryError, "452")
	})
	mail.IsFull.Store(false)
	s.awaitDelivery(a, func(a store.Alert) bool { return a.Undelivered == 0 && a.DeliveryError == "" })
	var recipients []string
	for _, m := range mail.AwaitMails(3) {
		recipients = append(recipients, m.Recipients...)
	}
	slices.Sort(recipients)
	if !slices.Equal(recipients, []string{"a@example.org", "c@example.org", "full@example.org"}) {
		t.Errorf("the mails went to %q", recipients)
	}
}

func TestAMessageThatIsGivenUpStaysOnTheBoard(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newMailingServer(t, Must(alert.NewMailer(NewMailServer(t).URL, "prequel@example.org")))
	job := s.river()
	a := s.addAlert(job, fields{"above": 40, "email": "gone@example.org"})
	s.feed(job, River(200, 1, 22, 1))
	s.awaitAlert(a, store.Firing)
	s.feed(job, River(200, 1, 1, 1))
	s.awaitDelivery(a, func(a store.Alert) bool { return a.State == store.Resolved && a.Undelivered == 0 })
	b := call[board](s, "GET", "/forecasts", nil)
	if b.Concerns != 1 || !strings.Contains(b.Forecasts[0].Trouble, "gone@example.org") {
		t.Errorf("the board has %+v", b)
	}
	s.expect(s.send("GET", "/metrics", nil), 200, "prequel_receivers_refusing 1")
}

func TestAReceiverThatAsksForPeaceGetsItUntilATestIsDelivered(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newServer(t)
	job := s.river()
	alerts := map[int]addedAlert{}
	pathOf := func(status int) string { return "/hooks/" + strings.Fields(http.StatusText(status))[0] }
	for _, status := range []int{http.StatusTooManyRequests, http.StatusGone} {
		hook := s.outside.Handle(pathOf(status), func(w http.ResponseWriter, _ *http.Request) {
			if status == http.StatusTooManyRequests {
				w.Header().Set("Retry-After", "600")
			}
			http.Error(w, "no_active_hooks", status)
		})
		alerts[status] = s.addAlert(job, fields{"above": 40, "webhook": hook, "format": "text"})
	}
	s.feed(job, River(200, 1, 22, 1))
	for _, a := range alerts {
		s.awaitDelivery(a, func(a store.Alert) bool { return strings.Contains(a.DeliveryError, "no_active_hooks") })
	}
	s.feed(job, River(200, 1, 1, 1)) // A new message would have the first one tried again.
	for status, a := range alerts {
		s.awaitAlert(a, store.Resolved)
		Eventually("the sender to rest", func() bool {
			return !Must(s.store.AnyTaskDue(t.Context(), store.SendTask))
		})
		s.outside.Answer(pathOf(status), 200)
		s.expect(s.send("POST", handlers.APIPrefix+a.path+"/test", nil), 204)
		visits := s.outside.AwaitVisits(pathOf(status), 200, 3)
		if tries := len(s.outside.Visits(pathOf(status), status)); tries != 1 {
			t.Errorf("%d tries got the status %d", tries, status)
		}
		body := string(visits[1].Body)
		if !strings.HasPrefix(body, `{"text":"[FIRING]`) || strings.Contains(body, `","`) {
			t.Errorf("the body is %s", body)
		}
	}
}
