// Package alert decides when the rules on a job fire and resolve, and tells people by webhook and by mail.
package alert

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"log/slog"
	"net/url"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecasting"
	"github.com/prequel/prequel/internal/allow"
	"github.com/prequel/prequel/internal/catalog"
	"github.com/prequel/prequel/internal/duration"
	"github.com/prequel/prequel/store"
)

// Alerts is the service for the alerts of all jobs.
type Alerts struct {
	Store   *store.Store
	Catalog *catalog.Catalog
	Log     *slog.Logger
	// Allowed is where webhooks may go.
	Allowed allow.List
	// Mailer is nil if the operator has named no SMTP server.
	Mailer *Mailer
	// Site is where messages link to, or nil.
	Site *url.URL
}

// Add gives a following job a rule. The alert has the secret that its webhooks are signed with.
func (as Alerts) Add(ctx context.Context, job string, rule store.Rule) (store.Alert, error) {
	rule, err := completed(rule)
	if err == nil {
		err = as.CheckChannels(rule)
	}
	if err == nil {
		err = as.checkJob(ctx, job, rule)
	}
	if err != nil {
		return store.Alert{}, err
	}
	key := make([]byte, 32)
	rand.Read(key)
	return as.Store.AddAlert(ctx, job, rule, "whsec_"+base64.StdEncoding.EncodeToString(key))
}

func isThreshold(rule store.Rule) bool { return rule.Above != nil || rule.Below != nil }

// completed checks a rule's condition, and fills in its defaults.
func completed(rule store.Rule) (store.Rule, error) {
	conditions := 0
	for _, isSet := range []bool{
		rule.Above != nil, rule.Below != nil, rule.Surprise != 0, rule.StaleAfter != "", rule.Failure,
	} {
		if isSet {
			conditions++
		}
	}
	switch {
	case conditions != 1:
		return rule, fault.Invalidf("an alert needs exactly one of above, below, surprise, stale_after and failure")
	case rule.Chance != 0 && !isThreshold(rule):
		return rule, fault.Invalidf("chance goes with above or below")
	case rule.ForecastOnly && !isThreshold(rule):
		return rule, fault.Invalidf("forecast_only goes with above or below")
	case rule.Failure && rule.Series+rule.Target != "":
		return rule, fault.Invalidf("failure is of the whole job, and takes no series or target")
	case rule.Chance == 0 && isThreshold(rule):
		rule.Chance = 0.5
	}
	rule.Webhook = strings.TrimSpace(rule.Webhook)
	rule.Email = strings.TrimSpace(rule.Email)
	if rule.StaleAfter == "" {
		return rule, nil
	}
	_, err := duration.Parse("stale_after", rule.StaleAfter)
	return rule, err
}

// CheckChannels says why this process could not send a rule's messages.
func (as Alerts) CheckChannels(rule store.Rule) (err error) {
	if rule.Webhook != "" {
		_, err = as.Allowed.URL(rule.Webhook)
	}
	if err == nil && rule.Email != "" {
		err = as.Mailer.check(rule.Email)
	}
	return err
}

func (as Alerts) checkJob(ctx context.Context, id string, rule store.Rule) error {
	return as.Catalog.ReadNewest(ctx, id, func(work *forecasting.Work, archive store.Archive) error {
		if !archive.Job.Follow {
			return fault.Invalidf("an alert is for a job that follows its dataset; start one with follow set")
		}
		return checkWork(work, rule)
	})
}

func checkWork(work *forecasting.Work, rule store.Rule) error {
	if work.Grid != nil && (isThreshold(rule) || rule.Surprise != 0) {
		return fault.Invalidf("a job on fields can have alerts only on stale_after and failure")
	}
	_, err := work.Select(rule.Series, rule.Target)
	return err
}
