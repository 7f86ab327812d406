package amortize

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/internal/gradcheck"
	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/internal/simd"
	"github.com/prequel/prequel/engine/random"
	. "github.com/prequel/prequel/internal/fixture"
)

const oneSet = "a,b,c,d\n0.5,1.5,-0.3,2.1\n"

func TestTheTermIsZeroForTheExactPosteriorAlone(t *testing.T) {
	t.Parallel()
	m := Must(formula.Parse(conjugate))
	d := formula.Data{Rows: 4, Values: []float64{0.5, 1.5, -0.3, 2.1}}
	termOf := func(q distuv.Normal) (f []float64, term float64) {
		for _, z := range []float32{-0.5, 0.25, 1, 2} {
			f = append(f, logRatio([]float32{z}, exactLogLikelihood(m, []float32{z}, d), q.LogProb(float64(z))))
		}
		return f, variance(f, make([]float32, len(f)))
	}
	f, exact := termOf(distuv.Normal{Mu: 3.8 / 5, Sigma: math.Sqrt(0.2)})
	_, narrow := termOf(distuv.Normal{Mu: 3.8 / 5, Sigma: 0.3})
	if exact > 1e-20 || math.Abs(f[0]-conjugateEvidence(d.Values...)) > 1e-9 || narrow < 1 {
		t.Errorf("the term is %g with f = %v, and %g for a narrow posterior", exact, f, narrow)
	}
}

func TestTheGradientOfTheWholeLossMatchesFiniteDifferences(t *testing.T) {
	t.Parallel()
	const model = "mu ~ uniform(-1, 1)\nsd ~ lognormal(0, 0.2)\nrows 4\nobserve y ~ normal(mu, sd)"
	const series = "a ~ uniform(-1, 1)\nsd ~ lognormal(0, 0.2)\ninput x = [1, 2, 3, 4]\nobserve y ~ normal(a*lag(y) " +
		"+ x, sd)\nobserve n ~ poisson(3*sd)"
	for _, c := range []struct{ model, method, more, data string }{
		{model, "npe", "", oneSet}, {model, "nple", "", oneSet}, {model, "nple", `, "max_rows": 4`, oneSet},
		{series, "nple", "", "x,y,n\n1,0.5,2\n2,,1\n3,2.5,\n4,1.5,4\n"},
	} {
		method := c.method
		j := makeJob(c.model, `"hidden": 2, "bins": 3, "summary": 2, "method": "`+method+`"`+c.more, c.data)
		examples, stream := Must(j.simulate(t.Context(), 3, 5)), random.Key(2).Stream()
		n := &Network{Weights: make([]float32, j.networks.layout.Size()), Scales: j.networks.reader.fitScales(examples)}
		stream.Normals(n.Weights)
		simd.Scale(n.Weights, n.Weights, 0.2)
		w, z := j.workspaces[0], simd.Matrix{Rows: 6, Cols: 2, Data: make([]float32, 12)}
		stream.Uniforms(z.Data)
		loss := func(grad []float32) float64 {
			stream := random.Key(3).Stream()
			posterior, likelihood := w.use(n).fit(examples, nn.Dropout{Rate: 0.1, Stream: &stream}, 1, grad)
			if method == "nple" {
				posterior += likelihood
			}
			return posterior + 0.5*w.consistency(examples, z, 0.5, grad)
		}
		grad := make([]float32, len(n.Weights))
		loss(grad)
		gradcheck.Compare(t, func() float64 { return loss(nil) }, n.Weights, grad)
	}
}

func TestScalesInvertAndKnowTheirSlope(t *testing.T) {
	t.Parallel()
	var heavy, sparse []float64
	for i := range 200 {
		heavy = append(heavy, math.Tan(1.55*(float64(i)/100-1)))
		sparse = append(sparse, 500.5*float64(i/197))
	}
	for _, values := range [][]float64{heavy, sparse, {1.5, 2, 2.5, 3}, {7.5, 7.5, 7.5}} {
		s := fitScale(values)
		slope := (s.apply(2.001) - s.apply(1.999)) / 0.002
		if !(math.Abs(s.undo(s.apply(2))-2) < 1e-9 && math.Abs(math.Log(slope)-s.logSlope(2)) < 1e-5) {
			t.Errorf("%+v", s)
		}
	}
}
