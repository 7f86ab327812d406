package cli

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/examples"
	. "github.com/prequel/prequel/internal/fixture"
)

const twoRegions = "dataset,school,y,se\nnorth,Åby,28,15\nnorth,B,8,10\nnorth,C,-3,16\nsouth,B,7,11\nsouth,D,-1,9\n"

// runSchools leaves eight schools in the folder one, and twoRegions in the folder two.
func runSchools(t *testing.T) {
	workspace(t)
	Check(os.WriteFile("schools.model", []byte(examples.Text("schools.model")), 0o600))
	Check(os.WriteFile("regions.csv", []byte(twoRegions), 0o600))
	prequel(t, 0, "run --preset eight-schools --out one")
	prequel(t, 0, "run regions.csv --formula schools.model --set samples=400 --out two")
}

func TestArviZReadsThePosteriorAndAgreesOnItsFigures(t *testing.T) {
	python := Python(t)
	runSchools(t)
	Execute(t, ".", python, "-c", `
import arviz as az, numpy as np, pandas as pd

one = az.from_netcdf("one/posterior.nc")
effect = one.posterior["effect"]
assert dict(effect.sizes) == {"chain": 4, "draw": 250, "school": 8}, effect.sizes
draws = pd.read_csv("one/posterior.csv")
assert np.allclose(effect.sel(school="C").values.ravel(), draws["effect[C]"], rtol=1e-12)
assert list(one.observed_data["y"].values) == [28, 8, -3, 7, -1, 1, 18, 12]
assert list(one.constant_data["se"].values[:2]) == [15, 10]
assert float(az.rhat(one)["tau"]) < 1.05
assert abs(az.loo(one).elpd - pd.read_csv("one/evidence.csv")["loo"][0]) < 0.05

two = az.from_netcdf("two/posterior.nc")
draws = pd.read_csv("two/posterior.csv").groupby(".dataset").get_group("north")
north = two.posterior["effect"].sel(dataset="north", school="Åby")
assert np.allclose(north.values.ravel(), draws["effect[Åby]"], rtol=1e-12)
assert np.array_equal(two.observed_data["y"].sel(dataset="south"), [7, -1, np.nan], equal_nan=True)
`)
}

func TestRsPosteriorReadsTheDraws(t *testing.T) {
	rscript := Rscript(t)
	runSchools(t)
	Check(os.WriteFile("read.R", []byte(`
library(posterior)
table <- read.csv("one/posterior.csv", check.names = FALSE)
draws <- as_draws_df(table[-1])
stopifnot(ndraws(draws) == 1000, identical(names(as_draws_rvars(draws)$effect), LETTERS[1:8]))
own <- read.csv("one/summary.csv")
theirs <- summarise_draws(draws, "mean", "sd")
stopifnot(identical(theirs$variable, own$parameter), all.equal(as.numeric(theirs$sd), own$sd))
`), 0o600))
	Execute(t, ".", rscript, "read.R")
}

func TestSimulatePrintsDataSetsFromThePriorsThatCanBeTrainedOn(t *testing.T) {
	const sets = 400
	workspace(t)
	Check(os.WriteFile("mean.model", []byte("m ~ normal(3, 2)\nrows 2\nobserve y ~ normal(m, 1)"), 0o600))
	printed, _ := prequel(t, 0, fmt.Sprint("simulate --formula mean.model --sets ", sets))
	rows := Must(csv.NewReader(strings.NewReader(printed)).ReadAll())
	if len(rows) != 1+2*sets || strings.Join(rows[0], ",") != "dataset,m,y" {
		t.Fatalf("%d rows, from %q", len(rows), rows[0])
	}
	var means, noise []float64
	for _, row := range rows[1:] {
		m := Must(strconv.ParseFloat(row[1], 64))
		means = append(means, m)
		noise = append(noise, Must(strconv.ParseFloat(row[2], 64))-m)
	}
	if mean, sd := stat.Mean(means, nil), stat.StdDev(noise, nil); math.Abs(mean-3) > 4*2/math.Sqrt(sets) ||
		math.Abs(sd-1) > 4/math.Sqrt(4*sets) {
		t.Errorf("m has the mean %v, and the noise the sd %v", mean, sd)
	}
	Check(os.WriteFile("simulations.csv", []byte(printed), 0o600))
	Check(os.WriteFile("priors.model", []byte("m ~ normal(3, 2)"), 0o600))
	prequel(t, 0, "run --formula priors.model --simulations simulations.csv --set epochs=2 --out trained")
}

func TestSimulateTakesItsGroupsFromAFile(t *testing.T) {
	workspace(t)
	Check(os.WriteFile("schools.model", []byte(examples.Text("schools.model")), 0o600))
	Check(os.WriteFile("like.csv", []byte("school,y,se\nA,1,15\nB,2,10\n"), 0o600))
	if _, said := prequel(t, 2, "simulate --formula schools.model"); !strings.Contains(said, "--like") {
		t.Error(said)
	}
	printed, _ := prequel(t, 0, "simulate --formula schools.model --like like.csv --sets 3")
	if !strings.HasPrefix(printed, "dataset,mu,tau,effect[A],effect[B],school,se,y\n") ||
		strings.Count(printed, ",B,10,") != 3 {
		t.Error(printed)
	}
}

func TestARegisteredProgramSimulatesForANetwork(t *testing.T) {
	python, library := Python(t), Must(filepath.Abs("../../python"))
	workspace(t)
	Check(os.WriteFile("level.py", []byte(`
from prequel_forecaster import serve
serve("m ~ normal(0, 1)\nobserve y", lambda now, noise: {"y": now.m + noise.normal(0, 1)})
`), 0o600))
	Check(os.WriteFile("level", fmt.Appendf(nil, "PYTHONPATH=%s exec %s -B level.py", library, python), 0o700))
	Check(os.WriteFile("sets.csv", []byte("dataset,y\na,1\na,2\na,0.5\na,1.5\nb,-1\n"), 0o600))
	const program = " --forecaster level=./level"
	prequel(t, 0, "run sets.csv --set kind=amortize --set method=npe --set epochs=15 --out trained"+program)
	prequel(t, 0, "run sets.csv --from trained --out applied"+program)
	for i, exact := range [][2]float64{{1, math.Sqrt(0.2)}, {-0.5, math.Sqrt(0.5)}} {
		row := rowsOf("applied/summary.csv")[1+i]
		mean, sd := Must(strconv.ParseFloat(row[2], 64)), Must(strconv.ParseFloat(row[3], 64))
		// The network's own error is allowed as much as that of 200 draws.
		if math.Abs(mean-exact[0]) > 4*exact[1]/math.Sqrt(200) || math.Abs(sd/exact[1]-1) > 4/math.Sqrt(400) {
			t.Errorf("%q, want %v", row[:4], exact)
		}
	}
}

func TestPoolRowsTakesAllGroupsForOneDataSet(t *testing.T) {
	workspace(t)
	Check(os.WriteFile("pooled.model", []byte("mu ~ normal(0, 5)\nobserve y ~ normal(mu, 1)"), 0o600))
	for _, file := range []string{"school,y\nA,1\nB,2\nC,3\n", "site,day,y\n1,1,1\n1,2,2\n2,1,3\n"} {
		Check(os.WriteFile("groups.csv", []byte(file), 0o600))
		prequel(t, 0, "run groups.csv --formula pooled.model --set pool_rows=true --out pooled")
		rows := rowsOf("pooled/summary.csv")
		const precision = 3 + 1.0/25
		if gap := Must(strconv.ParseFloat(rows[1][2], 64)) - 6/precision; len(rows) != 2 ||
			math.Abs(gap) > 4/math.Sqrt(300*precision) {
			t.Errorf("%q gives %q", file, rows)
		}
	}
}
