package worker

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/prequel/prequel/internal/alert"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

const watchingDatabase = "testdata/schema17/prequel.sqlite"

func TestAStoredAlertGoesOnFiringAndItsMailReachesEachAddressOnce(t *testing.T) {
	t.Parallel()
	Slow(t)
	r, mail := rigFrom(t, watchingDatabase), NewMailServer(t)
	r.mailer = Must(alert.NewMailer(mail.URL, "prequel@example.org"))
	before := Must(r.store.AllAlerts(t.Context()))[0]
	if before.Undelivered != 3 || before.Cases[0].Cause != store.SourceCause ||
		!strings.Contains(before.DeliveryError, "503") {
		t.Errorf("got %+v", before)
	}
	dataset := Must(r.store.Job(t.Context(), before.Job)).Dataset
	if src := Must(r.store.Source(t.Context(), dataset)); !src.OmitsLineEnd || src.Failures < 2 {
		t.Errorf("got %+v", src)
	}

	stop := r.start()
	mail.AwaitMails(2)
	Eventually("the other alert to be judged", func() bool {
		return strings.Contains(Must(r.store.AllAlerts(t.Context()))[1].Problem, "Its source failed")
	})
	stop()
	var recipients []string
	for _, m := range mail.AwaitMails(2) {
		recipients = append(recipients, m.Recipients...)
	}
	slices.Sort(recipients)
	after := Must(r.store.Alert(t.Context(), before.ID))
	if !slices.Equal(recipients, []string{"chief@example.org", "duty@example.org"}) || len(after.Cases) != 1 ||
		!after.Cases[0].Since.Equal(before.Cases[0].Since) {
		t.Errorf("wrote to %q, and left %+v", recipients, after)
	}
}

func TestStoredTokensBelongToTheServersTokenOfTheirTime(t *testing.T) {
	t.Parallel()
	var stored map[store.Scope]string
	Check(json.Unmarshal(Must(os.ReadFile("testdata/schema17/tokens.json")), &stored))
	r := rigFrom(t, watchingDatabase)
	replaced := Must(r.store.TokensUnder(t.Context(), "a new token"))
	kept := Must(r.store.TokensUnder(t.Context(), Must(r.store.Token(t.Context()))))
	for scope, token := range stored {
		if g, err := kept.GrantOf(t.Context(), token); err != nil || g.Scope != scope {
			t.Errorf("the token that may %s is now %+v, %v", scope, g, err)
		}
		if _, err := replaced.GrantOf(t.Context(), token); err == nil {
			t.Errorf("the token that may %s outlives the server's", scope)
		}
	}
}
