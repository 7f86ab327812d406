package engine

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/prequel/prequel/internal/fixture"
)

func TestTheLibraryPullsInNothingThatPlotsOrReadsFiles(t *testing.T) {
	t.Parallel()
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "./smc", "./forecast/...", "./formula", "./table")
	dependencies := strings.Fields(string(Must(list.Output())))
	if !slices.Contains(dependencies, "gonum.org/v1/gonum/floats") {
		t.Fatalf("the list is %q", dependencies)
	}
	heavy := regexp.MustCompile(`gonum.org/v1/plot|excelize|parquet|engine/(ingest|report)|database/sql|net/http`)
	for _, dependency := range dependencies {
		if heavy.MatchString(dependency) {
			t.Error("it imports", dependency)
		}
	}
}

func TestTheManualShowsTheExampleThatIsRun(t *testing.T) {
	t.Parallel()
	_, shown, _ := strings.Cut(string(Must(os.ReadFile("../docs/reference/library.md"))), "```go\n")
	shown, _, _ = strings.Cut(shown, "```")
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	if shown == "" || !strings.Contains(words(string(Must(os.ReadFile("forecast/example_test.go")))), words(shown)) {
		t.Error("docs/reference/library.md differs from ExamplePosterior")
	}
}
