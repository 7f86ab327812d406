package e2e

import (
	"bytes"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/prequel/prequel/engine/settings"
	. "github.com/prequel/prequel/internal/fixture"
	"github.com/prequel/prequel/store"
)

// expectLinksToWork follows every link of a job's page, once its files are listed.
func (s *session) expectLinksToWork() {
	s.Helper()
	s.awaitText("#files", "settings.json")
	dead := evaluate[[]string](s, `(async () => {
		const dead = [];
		for (const address of new Set([...document.links].map((link) => link.href))) {
			if (!/\.(png|pdf)\?/.test(address) && !(await fetch(address)).ok) dead.push(address);
		}
		return dead;
	})()`)
	if len(dead) > 0 {
		s.Errorf("these links are dead: %q", dead)
	}
}

func TestTheMainDownloadIsOfTheChosenEpisode(t *testing.T) {
	s := newSession(t)
	job := s.finish(s.start(Quick(s.client.upload(Catchment(0, 300)), "baselines=naive")))
	s.open("/jobs/" + job)
	s.view("files")
	s.pick(".kept", "2")
	s.do(chromedp.Reload())
	const button = `.title [data-file="posterior.csv"]`
	s.awaitText(button, "after episode 2")
	earlier := Must(s.client.try("GET", "/api/v1/jobs/"+job+"/files/posterior.csv?episode=2", nil))
	if !bytes.Equal(s.download(button, "posterior.csv"), earlier) {
		t.Error("the posterior is not that of episode 2")
	}
	s.expectLinksToWork()
}

func TestNoPageLinksToWhatAJobLacks(t *testing.T) {
	s := newSession(t)
	pendulum := func(methods ...string) string {
		values := map[string]any{"preset": "pendulum", "methods": methods, "episodes": 4, "random_episodes": 3}
		return s.finish(s.start(settings.Encode(values)))
	}
	s.open("/jobs/" + pendulum("model-free"))
	s.expectLinksToWork()
	if actions := s.text(".title .actions"); strings.Contains(actions, "posterior") {
		t.Errorf("a job with no model offers %s", actions)
	}
	s.open("/jobs/" + pendulum("ets"))
	s.pick(".kept", "2")
	s.expectLinksToWork()

	trained := s.finish(s.start(QuickInference()))
	data := call[store.Dataset](s.client, "POST", "/datasets?time=none&series=none", []byte("t,y\n1,1\n2,2\n3,3\n"))
	applied := s.finish(s.start(settings.Encode(map[string]string{"from_job": trained, "dataset": data.ID})))
	s.open("/jobs/" + applied)
	s.awaitText(".title", "The trained job")
	Must(s.client.try("DELETE", "/api/v1/jobs/"+trained, nil))
	s.open("/jobs/" + applied)
	s.expectLinksToWork()
}
