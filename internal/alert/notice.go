package alert

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/prequel/prequel/store"
)

// Notice is what a message says. A webhook has it as its body.
type Notice struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Alert     string    `json:"alert"`
	Name      string    `json:"name"`
	Job       string    `json:"job"`
	State     string    `json:"state"`
	// These are of the first case, if it tells of several.
	Series  string      `json:"series"`
	Target  string      `json:"target"`
	Cause   store.Cause `json:"cause,omitempty"`
	Chance  *float64    `json:"chance"`
	Reading *float64    `json:"reading,omitempty"`

	Count int    `json:"count"`
	Text  string `json:"text"`
	URL   string `json:"url,omitempty"`
}

// The states of notices that tell of no change to the alert's own.
const (
	testState     = "test"     // It only tries the channels.
	unjudgedState = "unjudged" // Something keeps the rule from being judged.
	judgedState   = "judged"   // That has ended.
	warningState  = "warning"  // Something soon will.
)

// headings are for the states whose own names would puzzle a reader.
var headings = map[string]string{
	unjudgedState: "cannot be judged", judgedState: "can be judged again", warningState: "at risk",
}

// mostApart is how many changes at once get a message each. More share one.
const mostApart = 10

// notices tell of the findings that have put cases into a state.
func (as Alerts) notices(a store.Alert, state string, findings []finding, now time.Time) (all []any) {
	if len(findings) > mostApart {
		return []any{as.notice(a, state, findings, now)}
	}
	for i := range findings {
		all = append(all, as.notice(a, state, findings[i:i+1], now))
	}
	return all
}

func (as Alerts) notice(a store.Alert, state string, findings []finding, now time.Time) Notice {
	first := findings[0]
	n := Notice{
		Type: "alert." + state, Timestamp: now, Alert: a.ID, Name: cmp.Or(a.Name, a.JobName), Job: a.Job, State: state,
		Series: first.series, Target: first.target, Cause: first.cause, Chance: first.chance, Reading: first.reading,
		Count: len(findings),
	}
	lines := []string{n.title()}
	for _, f := range findings[:min(len(findings), mostApart)] {
		lines = append(lines, oneLine(f.text))
	}
	if len(findings) > mostApart {
		lines = append(lines, fmt.Sprintf("And %d more.", len(findings)-mostApart))
	}
	if as.Site != nil {
		link := url.URL{Scheme: as.Site.Scheme, Host: as.Site.Host, Path: "/jobs/" + a.Job}
		if first.series != "" {
			link.RawQuery = url.Values{"series": {first.series}, "target": {first.target}}.Encode()
		}
		n.URL = link.String()
		lines = append(lines, n.URL)
	}
	n.Text = strings.Join(lines, "\n")
	return n
}

// title is the first line of the text, and a mail's subject.
func (n Notice) title() string {
	return oneLine("[" + strings.ToUpper(cmp.Or(headings[n.State], n.State)) + "] " + n.Name)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
