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
	// Series, Target and Chance are those of the first, if it tells of several.
	Series string   `json:"series"`
	Target string   `json:"target"`
	Chance *float64 `json:"chance"`
	Count  int      `json:"count"`
	Text   string   `json:"text"`
	URL    string   `json:"url,omitempty"`
}

// testState is that of a notice which only tries the channels.
const testState = "test"

// mostApart is how many changes at once get a message each. More share one.
const mostApart = 10

// notices tell of the findings that have put cases into a state.
func (as Alerts) notices(a store.Alert, state store.AlertState, findings []finding, now time.Time) (all []any) {
	if len(findings) > mostApart {
		return []any{as.notice(a, string(state), findings, now)}
	}
	for i := range findings {
		all = append(all, as.notice(a, string(state), findings[i:i+1], now))
	}
	return all
}

func (as Alerts) notice(a store.Alert, state string, findings []finding, now time.Time) Notice {
	first := findings[0]
	n := Notice{
		Type: "alert." + state, Timestamp: now, Alert: a.ID, Name: cmp.Or(a.Name, a.JobName), Job: a.Job, State: state,
		Series: first.series, Target: first.target, Chance: first.chance, Count: len(findings),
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
func (n Notice) title() string { return oneLine("[" + strings.ToUpper(n.State) + "] " + n.Name) }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
