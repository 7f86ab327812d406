package amortize

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prequel/prequel/engine/fault"
)

const curve = "a ~ normal(0, 1)\ninput t = [10, 20, 30]\ninput dose = 5\nobserve y ~ normal(a*t*dose, 1)"

func TestLayoutsOfOneDataSetReadAlike(t *testing.T) {
	for _, file := range []string{
		"y10,y20,y30\n1.5,2.5,3.5\n",
		"y30,y10,y20\n3.5,1.5,2.5\n",
		"data_1,data_2,data_3\n1.5,2.5,3.5\n",
		"10,20,30\n1.5,2.5,3.5\n",
		"dataset;a;b;c\r\n1;1,5;2,5;3,5\r\n",
		"y\n1.5\n2.5\n3.5\n",
		"Time (h),Y,comment\n30,3.5,late\n10,1.5,fine\n20,2.5,fine\n",
		"Subject,t,dose,y,weight\n1,10,5,1.5,70\n1,20,5,2.5,70\n1,30,5,3.5,70\n",
		"dataset,time,level\n1,10,1.5\n1,20,2.5\n1,30,3.5\n",
	} {
		j, err := tryJob(curve, "", file, "", 1)
		if err != nil {
			t.Errorf("%q: %v", file, err)
		} else if got := fmt.Sprint(j.Sets, j.Settings.Method); got != "[{1 3 [10 5 20 5 30 5] [1.5 2.5 3.5]}]npe" {
			t.Errorf("%q gave %s", file, got)
		}
	}
}

func TestDataSetsOfTheirOwnDesignGoStraightToSMC(t *testing.T) {
	j := makeJob(curve, "", "id,t,dose,y\nb,0.25,2,1.5\na,10,5,1\nb,7.5,2,NA\na,20,5,\na,30,5,3\n")
	if got := fmt.Sprint(j.Sets, j.Settings.Method); got != "[{b 2 [0.25 2 7.5 2] [1.5 NaN]} {a 3 [10 5 20 5 30 5] [1 NaN 3]}]smc" {
		t.Error(got)
	}
}

func TestDataOfTheWrongShapeIsRefused(t *testing.T) {
	for _, c := range [][3]string{
		{curve, "a,b\n1.5,2.5\n", "as 3 numbers"},
		{curve, "y\n1.5\n2.5\n", `needs a column "t"`},
		{curve, "t,y\n1,1.5\n,2.5\n", "blank in some rows"},
		{conjugate, "dataset,day,y\n1,1,0.5\n1,2,1.5\n1,3,0.7\n1,4,1.1\n", "would pool them"},
		{conjugate, "date,y\n2020-01-01,0.5\n2020-01-02,1.5\n2020-01-03,0.7\n2020-01-04,1.1\n", "would pool them"},
		{conjugate + "\nobserve x ~ normal(mu, 1)", "y,w\n1.5,2.5\n", "wrong shape"},
		{"a ~ normal(0, 1)\nx' = a\nx(0) = 0\nobserve x ~ normal(x, 1)", "t,x\n-1,1.5\n2,2.5\n", "below 0"},
	} {
		if _, err := tryJob(c[0], "", c[1], "", 1); fault.KindOf(err) != fault.Invalid || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q gave %v, want %s", c[1], err, c[2])
		}
	}
}
