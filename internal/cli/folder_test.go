package cli

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/prequel/prequel/internal/fixture"
)

const mine = "my own\n"

func plant(paths ...string) {
	for _, path := range paths {
		Check(os.MkdirAll(filepath.Dir(path), 0o700))
		Check(os.WriteFile(path, []byte(mine), 0o600))
	}
}

func expectUntouched(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		if content, _ := os.ReadFile(path); string(content) != mine {
			t.Errorf("%s was removed or changed", path)
		}
	}
}

func TestARunRefusesToOverwriteWhatItDidNotWrite(t *testing.T) {
	workspace(t)
	plant("metrics.csv", "settings.json", "holdout.csv")
	before := len(Must(os.ReadDir(".")))
	_, said := prequel(t, 2, "run data.csv --settings quick.json --out .")
	if !strings.Contains(said, `"metrics.csv", "settings.json"`) || len(Must(os.ReadDir("."))) != before {
		t.Errorf("it made files, or said %s", said)
	}
	expectUntouched(t, "metrics.csv", "settings.json", "holdout.csv")
}

func TestARunRemovesOnlyItsOwnFilesAsItLeftThem(t *testing.T) {
	Slow(t)
	workspace(t)
	plant("out/issued.csv")
	prequel(t, 0, "run data.csv --settings quick.json --set holdout=30 --out out "+
		"--only holdout.csv --only holdout_scores.svg")
	plant("out/holdout.csv")
	prequel(t, 0, "run data.csv --settings quick.json --out out")
	expectUntouched(t, "out/issued.csv", "out/holdout.csv")
	if _, err := os.Stat("out/holdout_scores.svg"); err == nil {
		t.Error("a figure of the earlier run is still there")
	}

	plant("out/forecast.csv")
	prequel(t, 2, "run data.csv --settings quick.json --out out")
	prequel(t, 0, "rerun out/bundle.zip --out again")
	Check(os.Remove("again/metrics.csv"))
	Check(os.Symlink("../out/issued.csv", "again/metrics.csv"))
	prequel(t, 2, "rerun out/bundle.zip --out again")
	expectUntouched(t, "out/forecast.csv", "out/issued.csv")
}

func TestAnExperimentChecksAllItsFoldersFirst(t *testing.T) {
	workspace(t)
	Check(os.WriteFile("grid.json", []byte(`{"seeds": [1, 2]}`), 0o600))
	for _, path := range []string{"a/comparison.csv", "b/run-002/metrics.csv", "c/next/crps.svg"} {
		plant(path)
		prequel(t, 2, "run data.csv --experiment grid.json --settings quick.json --set holdout=30 --out "+path[:1])
		expectUntouched(t, path)
		if _, err := os.Stat(path[:1] + "/run-001"); err == nil {
			t.Errorf("a job ran before %s was found", path)
		}
	}
}

func TestNothingOfAnEarlierExperimentPassesForTheNewRuns(t *testing.T) {
	Slow(t)
	workspace(t)
	Check(os.WriteFile("grid.json", []byte(`{"seeds": [1, 2]}`), 0o600))
	prequel(t, 0, "run data.csv --experiment grid.json --settings quick.json --set holdout=30 --out out")
	plant("out/run-002/notes.txt")
	prequel(t, 0, "run data.csv --settings quick.json --only metrics.csv --out out/mine")
	prequel(t, 0, "run data.csv --settings quick.json --out out")
	expectUntouched(t, "out/run-002/notes.txt")
	for path, stays := range map[string]bool{
		"out/comparison.csv": false, "out/run-001": false, "out/next": false, "out/run-002/metrics.csv": false,
		"out/mine/metrics.csv": true,
	} {
		if _, err := os.Stat(path); (err == nil) != stays {
			t.Errorf("%s is there: %t", path, !stays)
		}
	}
}

func TestAFileThatComesDuringARunIsKeptAndSoAreTheResults(t *testing.T) {
	out := folder{path: t.TempDir(), written: []string{"metrics.csv"}}
	Check(out.prepare())
	plant(out.at("metrics.csv"))
	err := out.fill(func(_ string, w io.Writer) error { return nil })
	expectUntouched(t, out.at("metrics.csv"))
	kept := Must(filepath.Glob(out.at("*/metrics.csv")))
	if len(kept) != 1 || err == nil || !strings.Contains(err.Error(), filepath.Dir(kept[0])) {
		t.Errorf("kept %q, and said %v", kept, err)
	}
}
