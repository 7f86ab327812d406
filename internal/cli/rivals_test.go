package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/prequel/prequel/internal/fixture"
)

func TestABundleKeepsItsRivalsAndCombinedCountsStayCounts(t *testing.T) {
	t.Chdir(t.TempDir())
	sales, plan := "date,sold\n", "date,cutoff,plan\n"
	for day := range 91 {
		sold := day * day * day % 11 % 4
		if day < 90 {
			sales += fmt.Sprintf("%s,%d\n", Day(day), sold)
		}
		if day > 20 {
			plan += fmt.Sprintf("%s,%s,%g\n", Day(day), Day(day-1), float64(sold)-0.3)
		}
	}
	Check(os.WriteFile("sales.csv", []byte(sales), 0o600))
	Check(os.WriteFile("plan.csv", []byte(plan), 0o600))
	_, said := prequel(t, 0, "run sales.csv --rivals plan.csv --set combine=true --set horizon=1 --out first")
	if !strings.Contains(said, "% of the model's weight") {
		t.Errorf("it says: %s", said)
	}
	_, paths, _ := strings.Cut(string(Must(os.ReadFile("first/paths.csv"))), "\n")
	if strings.Contains(paths, ".") || strings.Contains(paths, ",-") {
		t.Errorf("the paths are %s", paths)
	}
	prequel(t, 0, "rerun first/bundle.zip --threads 1 --out again")
}
