package allow

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prequel/prequel/engine/fault"
	. "github.com/prequel/prequel/internal/fixture"
)

func TestAURLMustLieBeneathAPrefix(t *testing.T) {
	list := Must(New("--allow", []string{"https://data.example/open"}))
	for location, isAllowed := range map[string]bool{
		"https://data.example/open":                 true,
		"https://DATA.example:443/open/a.csv?day=1": true,
		"https://data.example/open-secrets/a.csv":   false,
		"https://data.example/open/../a.csv":        false,
		"https://data.example/open/%2e%2e/a.csv":    false,
		"https://data.example/open/%252e%252e/a":    false,
		"https://data.example/open/..;/a.csv":       false,
		`https://data.example/open/a\..\..\b`:       false,
		"https://data.example/open%2Fa.csv":         false,
		"http://data.example/open/a.csv":            false,
		"https://data.example:8443/open/a.csv":      false,
		"https://data.example.other.example/open/a": false,
		"https://data.example@other.example/open/a": false,
		"file:///open/a.csv":                        false,
	} {
		if _, err := list.URL(location); (err == nil) != isAllowed {
			t.Errorf("%s gave %v", location, err)
		}
	}
	if _, err := (List{}).URL("https://data.example/"); err == nil {
		t.Error("an empty list allows a URL")
	}
	if _, err := list.URL("https://chat.example/hooks/SECRET"); strings.Contains(err.Error(), "SECRET") {
		t.Errorf("a refusal quotes the path: %v", err)
	}
}

func TestAPathMustLieBeneathAFolderOnceLinksAreResolved(t *testing.T) {
	top := t.TempDir()
	for _, folder := range []string{"inbox/rivers", "inbox-private"} {
		Check(os.MkdirAll(filepath.Join(top, folder), 0o700))
	}
	Check(os.Symlink(top+"/inbox-private", top+"/inbox/link"))
	list := Must(New("--allow", []string{top + "/inbox"}))
	if _, within, err := list.Path(top + "/inbox/rivers/"); within != "rivers" || err != nil {
		t.Errorf("got %q, %v", within, err)
	}
	for path, want := range map[string]fault.Kind{
		"/inbox-private": fault.Forbidden, "/inbox/../inbox-private": fault.Forbidden, "/inbox/link": fault.Forbidden,
		"/inbox-private/absent": fault.Forbidden, "/inbox/link/absent": fault.Forbidden, "/inbox/absent": fault.Invalid,
	} {
		if _, _, err := list.Path(top + path); fault.KindOf(err) != want {
			t.Errorf("%s gave %v", path, err)
		}
	}
}
