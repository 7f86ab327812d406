package amortize

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prequel/prequel/engine/fault"
	. "github.com/prequel/prequel/internal/fixture"
)

const curve = "a ~ normal(0, 1)\ninput t = [10, 20, 30]\ninput dose = 5\nobserve y ~ normal(a*t*dose, 1)"

func TestLayoutsOfOneDataSetReadAlike(t *testing.T) {
	t.Parallel()
	for _, file := range []string{
		"y10,y20,y30\n1.5,2.5,3.5\n",
		"y30,y10,y20\n3.5,1.5,2.5\n",
		"data_1,data_2,data_3\n1.5,2.5,3.5\n",
		"10,20,30\n1.5,2.5,3.5\n",
		"dataset;a;b;c\r\n1;1,5;2,5;3,5\r\n",
		"y\n1.5\n2.5\n3.5\n",
		"Time (h),Y,comment\n30,3.5,late\n20,2.5,fine\n10,1.5,fine\n",
		"id,10,20,30\n1,1.5,2.5,3.5\n",
		"0,1,2\n1.5,2.5,3.5\n",
		"day_30_mm3,day_20_mm3,day_10_mm3\n3.5,2.5,1.5\n",
		",t,Dose (mg),y\n0,10,5,1.5\n1,20,5,2.5\n2,30,5,3.5\n",
		"Subject,t,dose,y,weight\n1,10,5,1.5,70\n1,20,5,2.5,70\n1,30,5,3.5,70\n",
		"dataset,time,level\n1,10,1.5\n1,20,2.5\n1,30,3.5\n",
	} {
		j, err := tryJob(curve, "", file, "", 1)
		if err != nil {
			t.Errorf("%q: %v", file, err)
		} else if got := printed(j.Sets) + j.Settings.Method; got != "[{1 3 [10 5 20 5 30 5] [1.5 2.5 3.5]}]npe" {
			t.Errorf("%q gave %s", file, got)
		}
	}
}

func TestDataSetsOfTheirOwnDesignGoStraightToSMC(t *testing.T) {
	t.Parallel()
	j := makeJob(curve, "", "id,t,dose,y\n1b,0.25,2,1.5\n1,10,5,1\n1b,7.5,2,NA\n1,20,5,\n1,30,5,3\n")
	if got := printed(j.Sets) + j.Settings.Method; got != "[{1b 2 [0.25 2 7.5 2] [1.5 NaN]} {1 3 [10 5 20 5 30 5] "+
		"[1 NaN 3]}]smc" {
		t.Error(got)
	}
}

func TestIdsTimesAndDosingRowsAreReadAsTheyAreMeant(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]string{
		"\"\",mouse,t,y\n1,a,2,1.5\n2,b,2,2.5\n": "[{a 1 [2 5] [1.5]} {b 1 [2 5] [2.5]}]",
		"day0,day1,day2\n1.5,2.5,3.5\n":          "[{1 3 [0 5 1 5 2 5] [1.5 2.5 3.5]}]",
		"a,1.5,2.5,3.5\nb,4.5,5.5,6.5\n": "[{a 3 [10 5 20 5 30 5] [1.5 2.5 3.5]} {b 3 [10 5 20 5 " +
			"30 5] [4.5 5.5 6.5]}]",
		"ID,TIME,dose,y,MDV\n1,0,300,0,1\n1,2,300,2.5,0\n": "[{1 2 [0 300 2 300] [NaN 2.5]}]",
	} {
		if got := printed(makeJob(curve, "", file).Sets); got != want {
			t.Errorf("%q gave %s", file, got)
		}
	}
}

func TestDataOfTheWrongShapeIsRefused(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{curve, "a,b\n1.5,2.5\n", "as 3 numbers"},
		{curve, "y\n1.5\n2.5\n", `needs a column "t"`},
		{curve, "t,y\n1,1.5\n,2.5\n", "blank in some rows"},
		{conjugate, "dataset,day,y\n1,1,0.5\n1,2,1.5\n1,3,0.7\n1,4,1.1\n", "would pool them"},
		{conjugate, "date,y\n2020-01-01,0.5\n2020-01-02,1.5\n2020-01-03,0.7\n2020-01-04,1.1\n", "would pool them"},
		{curve, "id,when,y\na,2,1.5\na,4,2.5\na,6,3.5\n", `no use for "when"`},
		{curve, "t,y\n0:30,1.5\n1:00,2.5\n1:30,3.5\n", "plain numbers"},
		{curve, "id,time,T,y\na,2,37,1.5\na,4,37,2.5\n", "could be"},
		{curve, "mouse,t,dose,y\n1,2,5,1.5\n1,4,5,2.5\n2,3,5,1.1\n2,5,5,2.1\n", "may be several"},
		{curve, "30min,1h,2h\n1.5,2.5,3.5\n", "cannot be read"},
		{curve, "t,a,b,c\n10,1.5,2.5,3.5\n20,1.5,2.5,3.5\n", "wrong shape"},
		{conjugate + "\nobserve x ~ normal(mu, 1)", "y,w\n1.5,2.5\n", "wrong shape"},
		{"a ~ normal(0, 1)\nx' = a\nx(0) = 0\nobserve x ~ normal(x, 1)", "t,x\n-1,1.5\n2,2.5\n", "below 0"},
	} {
		_, err := tryJob(c[0], "", c[1], "", 1)
		if fault.KindOf(err) != fault.Invalid || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q gave %v, want %s", c[1], err, c[2])
		}
	}
}

func idsOf(j *Job) (ids []string) {
	for _, set := range j.Sets {
		ids = append(ids, set.ID)
	}
	return ids
}

func TestDataSetsInRowsKeepTheirOwnIds(t *testing.T) {
	t.Parallel()
	const oneValue = "a ~ normal(0, 1)\nobserve y ~ normal(a, 1)"
	for _, c := range [][3]string{
		{oneValue, ",y\n0,1.5\n1,2.5\n2,0.5\n3,1.1\n", "[0 1 2 3]"},
		{oneValue, ",level\n0,1.5\n1,2.5\n2,0.5\n3,1.1\n", "[0 1 2 3]"},
		{oneValue, "plate,y\n17,1.5\n23,2.5\n", "[17 23]"},
		{oneValue, "plate,y\n3,1.5\n,2.5\n1,0.5\n", "[3 row 2 1]"},
		{oneValue, "y\n1.5\n2.5\n", "[1 2]"},
		{curve, ",y10,y20,y30\n0,1.5,2.5,3.5\n1,1.6,2.6,3.6\n2,1.7,2.7,3.7\n3,1.8,2.8,3.8\n", "[0 1 2 3]"},
		{curve, ",y10,y20,y30\n4,1.5,2.5,3.5\n9,1.6,2.6,3.6\n7,1.7,2.7,3.7\n", "[4 9 7]"},
		{curve, "Unnamed: 0,y10,y20,y30\n0,1.5,2.5,3.5\n1,1.6,2.6,3.6\n", "[0 1]"},
		{curve, ",sample_id,y10,y20,y30\n0,101,1.5,2.5,3.5\n1,105,1.6,2.6,3.6\n", "[101 105]"},
	} {
		j, err := tryJob(c[0], "", c[1], "", 1)
		if err != nil {
			t.Errorf("%q: %v", c[1], err)
		} else if got := fmt.Sprint(idsOf(j)); got != c[2] {
			t.Errorf("%q gave the ids %s", c[1], got)
		}
	}
}

func TestNamedDataSetsAmongNumberedOnesAreAllKept(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]string{
		"dataset,y\n1,1.5\n1,2.5\n1,2\nb,-5\nb,-4\n": "1 b",
		"dataset,y\nb,-5\nb,-4\n1,1.5\n1,2.5\n1,2\n": "b 1",
		"dataset,y\n1,1.5\n2,2.5\n3,2\ncontrol,-5\n": "1 2 3 control",
		"dataset,y\ncontrol,-5\n1,1.5\n2,2.5\n3,2\n": "control 1 2 3",
	} {
		if got := strings.Join(idsOf(makeJob(conjugate, `"method": "smc"`, file)), " "); got != want {
			t.Errorf("%q has the data sets %s", file, got)
		}
	}
}

func TestALabelIsNoObservationThoughTheCountOfColumnsFits(t *testing.T) {
	t.Parallel()
	const pair = "a ~ normal(0, 1)\nobserve x ~ normal(a, 1)\nobserve y ~ normal(a, 1)"
	for _, c := range [][3]string{
		{curve, "plate,od1,od2\n7,1.5,2.5\n9,1.6,2.6\n", `"plate" looks like a label`},
		{curve, "od1,od2,temperature\n1.5,2.5,36.6\n1.6,2.6,37.2\n", `"temperature" looks like a label`},
		{curve, "rack,early,late\n17,1.5,2.5\n23,1.6,2.6\n", `"rack" looks like a label`},
		{pair, "weight,batch\n1.5,4\n2.5,9\n", `"batch" looks like a label`},
		{pair, "left,pen\n1.5,101\n2.5,205\n", `"pen" looks like a label`},
		{pair, "count,tray\n15,1\n25,1\n12,2\n31,2\n", `"tray" looks like a label`},
		{conjugate, ",y\n0,1.5\n0,2.5\n1,0.5\n1,0.7\n", "as if they named data sets"},
	} {
		_, err := tryJob(c[0], "", c[1], "", 1)
		if fault.KindOf(err) != fault.Invalid || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q gave %v, want %s", c[1], err, c[2])
		}
		if _, err := tryJob(c[0], `"trust_columns": true`, c[1], "", 1); err != nil {
			t.Errorf("%q is refused though it is trusted: %v", c[1], err)
		}
	}
}

func TestOwnSimulationsLoseTheirSeedAndAnswerForTheirOtherColumns(t *testing.T) {
	t.Parallel()
	const prior, observed = "mu ~ normal(0, 1)", "dataset,y\n1,0.5\n1,1.5\n1,-0.3\n1,2.1\n"
	seeded := simulationsOf(200, 1, "sim,mu,y,seed\n", "%d,%.6f,%.6[4]f,77%[1]d3\n")
	if j := Must(tryJob(prior, "", observed, seeded, 1)); fmt.Sprint(j.Model.Observed) != "[y]" {
		t.Errorf("the data is %q", j.Model.Observed)
	}
	timed := simulationsOf(200, 1, "sim,mu,y,elapsed\n", "%d,%.6f,%.6[4]f,0.%[1]d3\n")
	_, err := tryJob(prior, "", observed, timed, 1)
	if err == nil || !strings.Contains(err.Error(), `simulations have "y", "elapsed"`) {
		t.Error(err)
	}
}

func TestABlankDataSetIsKeptWhereverItStands(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]string{
		{"rows 1", "id,y\nalpha,\nbeta,2\ngamma,\ndelta,3\nthe end,\nSource: the lab,\n"},
		{"rows 2", "dataset,y\nalpha,\nalpha,NA\nbeta,2\nbeta,1\ngamma,\ndelta,3\ndelta,1\nthe end,\n"},
		{"rows 2", "name,y1,y2\nalpha,,\nbeta,2,1\ngamma,,\ndelta,3,2\nthe end,,\n"},
	} {
		j := makeJob("m ~ normal(0, 1)\n"+c[0]+"\nobserve y ~ normal(m, 1)", "", c[1])
		var ids []string
		for _, d := range j.Sets {
			ids = append(ids, d.ID)
		}
		if got := strings.Join(ids, ", "); got != "alpha, beta, gamma, delta, the end" {
			t.Errorf("%q has %s", c[1], got)
		}
		if bands := Must(j.PriorCheck(t.Context())); len(bands) != 1 || bands[0].Observed[0] < 1 {
			t.Errorf("%q is checked as %+v", c[1], bands)
		}
	}
}
