package view

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/prequel/prequel/store"
)

// Storage is what takes the database's room, with its sizes in words.
type Storage struct {
	Summary, Trouble string
	Datasets, Jobs   []StoredItem
}

// StoredItem is a dataset or a job.
type StoredItem struct {
	Name, Link string
	Sizes      []string
}

func sizesInWords(bytes ...int64) []string {
	return each(bytes, func(n int64) string { return humanize.IBytes(uint64(n)) })
}

// StorageOf words a usage.
func StorageOf(u store.Usage) Storage {
	s := Storage{Summary: "The database takes " + sizesInWords(u.Bytes)[0] + ".", Trouble: u.Disk.Trouble()}
	if free := u.Disk.FreeBytes; free != nil {
		s.Summary += fmt.Sprintf(" Its disk has %s free.", sizesInWords(*free)[0])
	}
	for _, d := range u.Datasets {
		s.Datasets = append(s.Datasets, StoredItem{d.Name, "/datasets/" + d.ID, sizesInWords(d.Uploads, d.Rows)})
	}
	for _, j := range u.Jobs {
		s.Jobs = append(s.Jobs, StoredItem{j.Name, "/jobs/" + j.ID, sizesInWords(j.Checkpoints, j.Issued, j.Results)})
	}
	return s
}
