package cli

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/internal/alert"
	"github.com/prequel/prequel/internal/allow"
	"github.com/prequel/prequel/internal/catalog"
	"github.com/prequel/prequel/internal/heartbeat"
	"github.com/prequel/prequel/internal/source"
	"github.com/prequel/prequel/internal/worker"
	"github.com/prequel/prequel/store"
)

// outsideFlags say how a server or a worker may reach other machines, and how it is reached.
type outsideFlags struct {
	PublicURL      *url.URL      `placeholder:"URL" help:"Where browsers reach the server, such as https://forecasts.example.org behind a proxy. Alerts and shared links lead there."`
	AllowSource    []string      `sep:"none" placeholder:"PREFIX" help:"A URL or a folder beneath which datasets may fetch their rows; may be repeated."`
	AllowWebhook   []string      `sep:"none" placeholder:"PREFIX" help:"A URL beneath which alerts may post; may be repeated."`
	SMTP           string        `placeholder:"URL" help:"The server that sends alerts' mail, such as smtp://USER:PASSWORD@HOST:587."`
	MailFrom       string        `placeholder:"ADDRESS" help:"The sender of that mail."`
	Heartbeat      string        `placeholder:"URL" help:"A URL to get regularly while all is well, so that a monitor learns when this process has died."`
	HeartbeatEvery time.Duration `default:"1m" placeholder:"TIME" help:"The time between heartbeats (default: ${default})."`
}

// outside is what outsideFlags say, once they have been checked.
type outside struct {
	site              *url.URL
	sources, webhooks allow.List
	mailer            *alert.Mailer
}

func isWeb(u *url.URL) bool { return (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" }

// beat sends any heartbeats until ctx ends.
func (f outsideFlags) beat(ctx context.Context, db *store.Store, log *slog.Logger) error {
	if f.Heartbeat != "" {
		heartbeat.Run(ctx, f.Heartbeat, f.HeartbeatEvery, db, log)
	}
	return nil
}

func (f outsideFlags) outside() (outside, error) {
	if u := f.PublicURL; u != nil && (!isWeb(u) || len(u.Path) > 1) {
		return outside{}, fault.Invalidf("--public-url must be a scheme and a host with no path, such as " +
			"https://forecasts.example.org")
	}
	if u, err := url.Parse(f.Heartbeat); f.Heartbeat != "" && (err != nil || !isWeb(u) || f.HeartbeatEvery <= 0) {
		return outside{}, fault.Invalidf("--heartbeat takes a URL that starts with http:// or https://, and " +
			"--heartbeat-every a time above 0")
	}
	for _, prefix := range f.AllowWebhook {
		if !allow.IsURL(prefix) {
			return outside{}, fault.Invalidf("--allow-webhook takes a URL that starts with http:// or https://")
		}
	}
	sources, sourcesErr := allow.New("--allow-source", f.AllowSource)
	webhooks, webhooksErr := allow.New("--allow-webhook", f.AllowWebhook)
	mailer, mailerErr := alert.NewMailer(f.SMTP, f.MailFrom)
	return outside{f.PublicURL, sources, webhooks, mailer}, errors.Join(sourcesErr, webhooksErr, mailerErr)
}

func (o outside) services(db *store.Store, jobs *catalog.Catalog, log *slog.Logger) worker.Services {
	return worker.Services{
		Store: db, Catalog: jobs, Log: log,
		Sources: source.Sources{Store: db, Catalog: jobs, Allowed: o.sources},
		Alerts:  alert.Alerts{Store: db, Catalog: jobs, Log: log, Allowed: o.webhooks, Mailer: o.mailer, Site: o.site},
	}
}
