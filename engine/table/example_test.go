package table_test

import (
	"fmt"
	"log"
	"time"

	"github.com/prequel/prequel/engine/table"
)

func ExampleNew() {
	days := table.Every(24*time.Hour, time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC))
	sales, err := table.New(days, []string{"store"}, []string{"sold"},
		table.Series{Key: []string{"north"}, Numbers: [][]float64{{4, 6, 5}}},
		table.Series{Key: []string{"south"}, Start: 2, Numbers: [][]float64{{9, 7}}},
	)
	if err != nil {
		log.Fatal(err)
	}
	for _, store := range sales.Series {
		fmt.Println(store.Name(), "opened", days.Label(store.Start), store.Values(0).Between(0, sales.Steps))
	}
	// Output:
	// north opened 2025-03-01T00:00:00 [4 6 5 NaN]
	// south opened 2025-03-03T00:00:00 [NaN NaN 9 7]
}
