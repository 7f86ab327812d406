package cli

import (
	"os"
	"strings"
	"testing"

	. "github.com/prequel/prequel/internal/fixture"
)

func TestAnApproximatePosteriorSaysSoInItsNotesAndFiles(t *testing.T) {
	python := Python(t)
	t.Chdir(t.TempDir())
	Check(os.WriteFile("river.csv", Catchment(0, 200), 0o600))
	const run = "run river.csv --only posterior.nc,posterior.npz --set horizon=1 "
	const hurried = "--set model=gru --set hidden=4 --set gamma=100 --set max_stages=1 --set carry_steps=5"
	_, said := prequel(t, 0, run+hurried+" --out rough")
	for _, words := range []string{"Adam carries each island", "stages of tempering were forced"} {
		if !strings.Contains(said, words) {
			t.Errorf("%q is not in %s", words, said)
		}
	}
	prequel(t, 0, run+"--out exact")
	Execute(t, ".", python, "-c", `
import xarray as xr, zipfile

comment = xr.open_dataset("rough/posterior.nc").attrs["comment"]
assert "Adam carries" in comment and "were forced" in comment, comment
assert zipfile.ZipFile("rough/posterior.npz").comment.decode() == comment
assert not xr.open_dataset("exact/posterior.nc").attrs
`)
}
