package assimilate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prequel/prequel/engine/ingest"
	. "github.com/prequel/prequel/internal/fixture"
)

func TestColumnsThatOutlastATargetAreKnownUnlessTheyAreItsPeers(t *testing.T) {
	t.Parallel()
	for header, want := range map[string]string{
		"west,north,south": "Set targets", "flow,rain,temp": "[flow] [rain temp]", "y,x1,x2": "[y] [x1 x2]",
	} {
		file := "date," + header + "\n"
		for day := range 120 {
			first := fmt.Sprint(40 + day%17)
			if day >= 110 {
				first = ""
			}
			file += fmt.Sprint(Day(day), ",", first, ",", 100+day%19, ",", 200+day%23, "\n")
		}
		var s Settings
		err := s.chooseRoles(Must(ingest.Read([]byte(file), ingest.Options{})))
		if got := fmt.Sprint(s.Targets, s.Known, err); !strings.Contains(got, want) {
			t.Errorf("%s gave %s", header, got)
		}
	}
}

func TestWhatDescribesASeriesOrASaleIsNoTarget(t *testing.T) {
	t.Parallel()
	const file = "shop,t,lat,price,sold\na,1,50,2,1\na,1,50,2,1\na,2,50,3,1\nb,1,60,4,2\nb,2,60,4,5\n"
	for rule, want := range map[string]string{"sum": "[sold]", "mean": "[price sold]"} {
		data := Must(ingest.Read([]byte(file), ingest.Options{Series: []string{"shop"}, Duplicates: rule}))
		if targets, _ := DefaultRoles(data, nil, 0); fmt.Sprint(targets) != want {
			t.Errorf("under a %s the targets are %v", rule, targets)
		}
	}
}
