package cli

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/prequel/prequel/engine/table"
	. "github.com/prequel/prequel/internal/fixture"
)

// workspace moves into a folder that holds data.csv and quick.json.
func workspace(t *testing.T) {
	t.Chdir(t.TempDir())
	Check(os.WriteFile("data.csv", Catchment(0, 230), 0o600))
	Check(os.WriteFile("quick.json", Must(json.Marshal(Quick())), 0o600))
}

func prequel(t *testing.T, want int, command string) (stdout, stderr string) {
	t.Helper()
	var out, err bytes.Buffer
	if status := Main(t.Context(), strings.Fields(command), &out, &err); status != want {
		t.Fatalf("prequel %s exited %d, want %d: %s", command, status, want, &err)
	}
	return out.String(), err.String()
}

func rowsOf(path string) [][]string {
	return Must(csv.NewReader(bytes.NewReader(Must(os.ReadFile(path)))).ReadAll())
}

func TestRunWritesItsTables(t *testing.T) {
	Slow(t)
	workspace(t)
	prequel(t, 0, "run data.csv --settings quick.json --set targets=flow --set holdout=30 --set "+
		"backtest_every=10 --out out")
	for name, want := range map[string]struct {
		rows          int
		header, first string
	}{
		"posterior.csv": {64, ".chain,.iteration,.draw,gru.reset.weight[", "1,1,1,"},
		"metrics.csv": {
			4 + 3, "episode,method,split,crps,calibration_error,nrmse,r2,coverage90", "1,posterior,holdout,",
		},
		"backtest.csv": {
			15 * 2, "series,origin,horizon,time,target,mean,q0.05,q0.1,q0.15,", ",50,1,2020-02-20T00:00:00,flow,",
		},
		"holdout.csv":  {30, "series,origin,", ",200,1,2020-07-19T00:00:00,flow,"},
		"forecast.csv": {2, "series,origin,", ",230,1,2020-08-18T00:00:00,flow,"},
	} {
		rows := rowsOf(filepath.Join("out", name))
		if len(rows)-1 != want.rows || !strings.HasPrefix(strings.Join(rows[0], ","), want.header) ||
			!strings.HasPrefix(strings.Join(rows[1], ","), want.first) {
			t.Errorf("%s has %d rows, and starts %.9q", name, len(rows)-1, rows[:2])
		}
	}
}

func TestRecordedSettingsGiveTheSameBytesAgain(t *testing.T) {
	Slow(t)
	workspace(t)
	prequel(t, 0, "run data.csv --settings quick.json --set seed=5 --threads 3 --out first")
	t.Setenv("PREQUEL_THREADS", "1")
	prequel(t, 0, "run data.csv --settings first/settings.json --out second")
	for _, file := range Must(os.ReadDir("first")) {
		if !bytes.Equal(Must(os.ReadFile("first/"+file.Name())), Must(os.ReadFile("second/"+file.Name()))) {
			t.Errorf("%s differs", file.Name())
		}
	}
}

func TestRunLeavesNoStaleResultAndSparesItsInput(t *testing.T) {
	Slow(t)
	workspace(t)
	prequel(t, 0, "run data.csv --settings quick.json --only forecast.csv --out .")
	_, said := prequel(t, 0, "run data.csv --settings quick.json --set known=rain --out .")
	if _, err := os.Stat("forecast.csv"); err == nil || !strings.Contains(said, `"rain"`) {
		t.Errorf("forecast.csv is still there, or the lacking column is not named: %s", said)
	}
	Check(os.Rename("data.csv", "backtest.csv"))
	prequel(t, 2, "run backtest.csv --settings quick.json --out .")
	if !bytes.Equal(Must(os.ReadFile("backtest.csv")), Catchment(0, 230)) {
		t.Error("the input was changed")
	}
}

func TestBadInputExitsWith2AndSaysWhy(t *testing.T) {
	workspace(t)
	Check(os.WriteFile("ragged.csv", []byte("t,y\n1,2,3\n"), 0o600))
	for command, want := range map[string]string{
		"run absent.csv --out out":                  "absent.csv",
		"run ragged.csv --out out":                  "ragged.csv: line 2",
		"run data.csv --set episodee=5 --out out":   `did you mean "episode"`,
		"run data.csv --set episode --out out":      "KEY=VALUE",
		"run data.csv --settings data.csv --out o":  "JSON object",
		"run data.csv --out data.csv/below":         "--out",
		"run data.csv":                              "--out",
		"run data.csv --only forcast.csv --out out": `did you mean "forecast.csv"`,
		"example shap.csv":                          `did you mean "shop.csv"`,
		"run data.csv --set model=linear --set kernel=preconditioned --set carry_steps=9 --set vary=biases " +
			"--out out": "has no biases",
		"run --out out":                             "there is no data",
		"inspect data.csv --set time=when":          `no column "when"`,
		"simulate lorenz96 --rows 0":                "--rows",
		"serve --addr 127.0.0.1:0 --allow-origin x": "--allow-origin",
	} {
		if _, said := prequel(t, 2, command); !strings.Contains(said, want) {
			t.Errorf("prequel %s said %s", command, said)
		}
	}
	if _, err := os.Stat("out"); err == nil {
		t.Error("a refused run made its folder")
	}
}

func TestOnlyWritesTheFilesThatAreNamed(t *testing.T) {
	workspace(t)
	prequel(t, 0, "run data.csv --settings quick.json --only forecast.csv --only forecast.csv --out out")
	if written := Must(filepath.Glob("out/[a-z]*")); !slices.Equal(written, []string{"out/forecast.csv"}) {
		t.Error(written)
	}
}

func TestInspectReadsWhatSimulateWrites(t *testing.T) {
	workspace(t)
	series, _ := prequel(t, 0, "simulate lorenz63 --rows 40 --seed 2")
	Check(os.WriteFile("series.csv", []byte(series), 0o600))
	printed, _ := prequel(t, 0, "inspect series.csv")
	var summary table.Summary
	Check(json.Unmarshal([]byte(printed), &summary))
	if summary.Rows != 40 || len(summary.Columns) != 3 || !slices.Equal(summary.Time.Columns, []string{"t"}) {
		t.Errorf("printed %s", printed)
	}
	listed, _ := prequel(t, 0, "settings")
	if !strings.Contains(listed, "ess_target\n") || !strings.Contains(listed, "Default: 0.5.") {
		t.Errorf("settings printed %s", listed)
	}
}

func TestAnExperimentGivesEachRunAFolderAndComparesThem(t *testing.T) {
	Slow(t)
	workspace(t)
	Check(os.WriteFile("grid.json",
		[]byte(`{"settings": {"targets": "flow", "baselines": ["naive"]}, "grid": {"model": ["gru", "linear"]},
			"seeds": [1, 2]}`), 0o600))
	_, said := prequel(t, 0, "run data.csv --experiment grid.json --settings quick.json --set "+
		"kernel=preconditioned --out out")
	rows := rowsOf("out/comparison.csv")
	if len(rows) != 1+2*2 || !slices.Equal(rows[3][:5], []string{"linear", "posterior", "next", "2", "5"}) {
		t.Fatalf("%q", rows)
	}
	if !strings.Contains(said, "4 jobs.") || !strings.Contains(said, "100 time steps from "+Day(130)) ||
		rows[3][slices.Index(rows[0], "standing")] == "" {
		t.Errorf("said %s, and wrote %q", said, rows)
	}

	const tooWide = `{"settings": {"model": "gru"}, "grid": {"window": [3, 500]}}`
	Check(os.WriteFile("grid.json", []byte(tooWide), 0o600))
	_, said = prequel(t, 2, "run data.csv --experiment grid.json --out other")
	if !strings.Contains(said, "window=500: too few rows") {
		t.Errorf("said %s", said)
	} else if _, err := os.Stat("other"); err == nil {
		t.Error("a run began before all were checked")
	}
}

func TestABundleRerunsToTheSameBytesOrSaysWhatDiffers(t *testing.T) {
	Slow(t)
	workspace(t)
	prequel(t, 0, "run data.csv --settings quick.json --out first")
	_, said := prequel(t, 0, "rerun first/bundle.zip --out second")
	if !strings.Contains(said, "byte for byte") || strings.Contains(said, "differs") {
		t.Errorf("said %s", said)
	}

	var altered bytes.Buffer
	original, archive := Must(zip.OpenReader("first/bundle.zip")), zip.NewWriter(&altered)
	for _, f := range original.File {
		content := Must(fs.ReadFile(original, f.Name))
		switch f.Name {
		case "provenance.json":
			content = bytes.Replace(content, []byte(`"code_path": "`), []byte(`"code_path": "other `), 1)
		case "results/stages.csv":
			content = append(content, '1')
		}
		Must(Must(archive.Create(f.Name)).Write(content))
	}
	Check(errors.Join(archive.Close(), original.Close(), os.WriteFile("altered.zip", altered.Bytes(), 0o600)))
	_, said = prequel(t, 1, "rerun altered.zip --out third")
	if !strings.Contains(said, "code path differs") || !strings.HasSuffix(said, "bundle's: stages.csv\n") {
		t.Errorf("said %s", said)
	}
	prequel(t, 2, "rerun data.csv --out fourth")
}

func TestATrainedFolderAnswersNewDataSetsAndBothRerun(t *testing.T) {
	Slow(t)
	workspace(t)
	Check(os.WriteFile("line.model", []byte("\uFEFF"+strings.ReplaceAll(Line, "\n", "\r\n")), 0o600))
	Check(os.WriteFile("sets.csv", []byte("a,b,c\n0.5,1.5,2.1\n-1,-2.5,-2.9\n"), 0o600))
	prequel(t, 0, "run --formula line.model --set simulations=200 --set epochs=4 --set samples=100 --out trained")
	_, said := prequel(t, 0, "run sets.csv --from trained --set samples=300 --out applied")
	if !strings.Contains(said, "Of 2 data sets") {
		t.Error(said)
	}
	rows := rowsOf("applied/posterior.csv")
	if len(rows) != 601 || strings.Join(rows[0], ",") != ".dataset,.draw,slope,noise" || rows[600][0] != "2" {
		t.Errorf("%d rows, from %q", len(rows), rows[0])
	}
	for _, folder := range []string{"trained", "applied"} {
		prequel(t, 0, "rerun "+folder+"/bundle.zip --out again")
	}
	prequel(t, 2, "run sets.csv --from trained --out trained")
	prequel(t, 2, "run data.csv --from trained --out other")
}

func TestJobsBeyondALimitAreRefusedUntilItIsRaised(t *testing.T) {
	Slow(t)
	workspace(t)
	_, said := prequel(t, 2, "run data.csv --settings quick.json --max-memory 10MB --out out")
	if !strings.Contains(said, "--max-memory") {
		t.Error(said)
	}
	prequel(t, 0, "run data.csv --settings quick.json --max-memory 1GiB --out out")
}

func TestTrailingRowsAreKnownInAdvanceAndNeverTakenAsObserved(t *testing.T) {
	Slow(t)
	workspace(t)
	Check(os.WriteFile("data.csv", append(Catchment(0, 230), Day(230)+",,1\n"+Day(231)+",,0\n"...), 0o600))
	_, said := prequel(t, 0, "run data.csv --settings quick.json --out out")
	var recorded struct{ Targets, Known []string }
	Check(json.Unmarshal(Must(os.ReadFile("out/settings.json")), &recorded))
	if fmt.Sprint(recorded) != "{[flow] [rain]}" || !strings.Contains(said, `"rain" as known in advance`) {
		t.Errorf("the roles are %v; it said %s", recorded, said)
	}
	if first := rowsOf("out/forecast.csv")[1]; first[3] != Day(230)+"T00:00:00" {
		t.Errorf("the forecast starts %q", first[:5])
	}
}

func TestBlankRowsArePredicted(t *testing.T) {
	workspace(t)
	const formula = "rate ~ lognormal(0, 1)\ninput t\nobserve y ~ lognormal(log(rate * t), 0.01)"
	Check(os.WriteFile("growth.model", []byte(formula), 0o600))
	Check(os.WriteFile("sets.csv", []byte("dataset,t,y\na,0,\na,1,2\na,2,4\na,5,\n"), 0o600))
	prequel(t, 0, "run sets.csv --formula growth.model --out out")
	rows := rowsOf("out/predictive.csv")
	// At time 0 the model can give no value. Later its median is 2t, to the noise of 400 draws.
	if len(rows) != 5 || rows[1][6] != "" || rows[4][3] != "" ||
		math.Abs(Must(strconv.ParseFloat(rows[4][6], 64))-10) > 0.05 {
		t.Errorf("%q", rows)
	}
}
