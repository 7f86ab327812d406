package manual

import (
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prequel/prequel/engine"
	. "github.com/prequel/prequel/internal/fixture"
)

var repository = os.DirFS("../..")

// leadsSomewhere takes an address on the server, which is also a path in the repository.
func leadsSomewhere(address string) bool {
	path, anchor, hasAnchor := strings.Cut(address, "#")
	if page, isPage := Find(path); isPage {
		return !hasAnchor || strings.Contains(page.HTML, `id="`+anchor+`"`)
	}
	_, err := fs.Stat(repository, path[1:])
	return err == nil && !hasAnchor
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	isServed := regexp.MustCompile(`^/(docs|examples)/.*\.`)
	pages := slices.Clone(Pages())
	for _, name := range []string{"README.md", "CHANGELOG.md"} {
		pages = append(pages, render("/"+name, Must(fs.ReadFile(repository, name))))
	}
	for _, page := range pages {
		for _, link := range regexp.MustCompile(`(?:href|src)="([^"]*)"`).FindAllStringSubmatch(page.HTML, -1) {
			to := Must(Must(url.Parse(page.Address)).Parse(link[1]))
			isLost := isServed.MatchString(page.Address) && !isServed.MatchString(to.Path)
			if to.Host == "" && (isLost || !leadsSomewhere(Must(url.PathUnescape(to.String())))) {
				t.Errorf("%s links to %s", page.Address, link[1])
			}
		}
	}
}

func TestEveryPathOfTheRepositoryThatAPageNamesIsThere(t *testing.T) {
	var folders []string
	for _, entry := range Must(fs.ReadDir(repository, ".")) {
		folders = append(folders, regexp.QuoteMeta(entry.Name()))
	}
	inFolder := `(?:\./)?(?:` + strings.Join(folders, "|") + `)/[\w./-]*`
	paths := regexp.MustCompile("(?m)(?:^|[\\s`])(" + inFolder + `|\w[\w./-]*\.(?:go|templ|sql)\b)`)
	for _, name := range append(Must(fs.Glob(repository, "docs/*/*.md")), Must(fs.Glob(repository, "docs/*.md"))...) {
		for _, match := range paths.FindAllStringSubmatch(string(Must(fs.ReadFile(repository, name))), -1) {
			if _, err := fs.Stat(repository, path.Clean(strings.TrimRight(match[1], "."))); err != nil {
				t.Errorf("%s names %s", name, match[1])
			}
		}
	}
}

func TestTheContentsListEveryPage(t *testing.T) {
	listed := []string{Front}
	for _, group := range Contents() {
		for _, link := range group.Links {
			listed = append(listed, link.Address)
		}
	}
	for _, page := range Pages() {
		if !slices.Contains(listed, page.Address) {
			t.Errorf("the contents lack %s", page.Address)
		}
	}
}

func TestEveryChartHasAParagraph(t *testing.T) {
	for _, name := range engine.KindNames() {
		k := engine.KindNamed(name)
		for _, chart := range slices.Concat(k.Charts, k.Scores) {
			if !leadsSomewhere(OfChart(chart.Title)) {
				t.Errorf("there is none on %q", chart.Title)
			}
		}
	}
}

func TestEveryAddressThatATemplateNamesIsThere(t *testing.T) {
	named := regexp.MustCompile(`(?:helpOn\(|manual\.Root \+ )"([^"]*\.md[^"]*)"`)
	for _, name := range Must(fs.Glob(repository, "templates/*.templ")) {
		for _, address := range named.FindAllSubmatch(Must(fs.ReadFile(repository, name)), -1) {
			if !leadsSomewhere(Root + string(address[1])) {
				t.Errorf("%s links to %s", name, address[1])
			}
		}
	}
}

func TestASearchPutsAHeadingFirstAndNeedsEveryWord(t *testing.T) {
	hits := Search("SOLD-OUT days")
	if hits[0].Address != Root+"tasks/planning.md#sold-out-days" || !strings.Contains(hits[0].Excerpt, "lower bound") {
		t.Errorf("%+v", hits[0])
	}
	if hits := append(Search("sold-out zebra"), Search(" ")...); len(hits) > 0 {
		t.Errorf("%+v", hits)
	}
}
