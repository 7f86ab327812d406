// Command fev scores Prequel's forecasts on tasks in the layout of fev-bench. See docs/method/measurements.md.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/settings"
)

func main() {
	log.SetFlags(0)
	overrides := flag.String("settings", "{}", "more settings of each job, as JSON")
	rival := flag.String("rival", "chronos-2", "the published loss to divide by")
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("usage: fev [-settings JSON] [-rival NAME] TASKS.json [TASK]...")
	}
	if err := run(context.Background(), flag.Arg(0), flag.Args()[1:], *overrides, *rival); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, path string, names []string, overrides, rival string) error {
	var tasks map[string]task
	var values settings.Values
	file, err := os.ReadFile(path)
	if err := cmp.Or(err, json.Unmarshal(file, &tasks), json.Unmarshal([]byte(overrides), &values)); err != nil {
		return err
	}
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(tasks))
	}
	var ratios []float64
	fmt.Println("task,loss,ratio,coverage,seconds")
	for _, name := range names {
		t, began := tasks[name], time.Now()
		data, err := readData(filepath.Join(filepath.Dir(path), name+".csv.gz"))
		if err != nil {
			return err
		}
		loss, coverage, err := t.score(ctx, data, values)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		ratio := loss / cmp.Or(t.Published[rival], math.NaN())
		ratios = append(ratios, ratio)
		fmt.Printf("%s,%.4f,%.3f,%.2f,%.1f\n", name, loss, ratio, coverage, time.Since(began).Seconds())
	}
	fmt.Printf("geometric mean,,%.3f,,\n", stat.GeometricMean(ratios, nil))
	return nil
}
