package engine

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/rival"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/table"
	"github.com/prequel/prequel/engine/upgrade"
)

// Bundle is a job as someone has run it.
type Bundle struct {
	Settings   Settings
	Inputs     kind.Inputs
	Provenance Provenance
	Episode    int // that its results are as of

	files fs.FS
	// isOld says that its format is an earlier one, whose version wrote fewer tables.
	isOld bool
	// budget is how many more bytes may be unpacked into memory.
	budget int64
}

func damaged(err error) error {
	return fault.Invalidf("this is not a job's bundle.zip, or it is damaged: %v", err)
}

// OpenBundle reads a bundle.zip.
func OpenBundle(data []byte) (*Bundle, error) {
	files, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, damaged(err)
	}
	b := &Bundle{files: files, budget: 2 * ingest.MaxBytes}
	var m manifest
	var values settings.Values
	err = cmp.Or(b.decode("bundle.json", &m), b.decode("settings.json", &values),
		b.decode("provenance.json", &b.Provenance))
	if err != nil {
		return nil, damaged(err)
	}
	if m.Format > bundleFormat {
		return nil, fault.Invalidf("a newer Prequel made this bundle (format %d); upgrade", m.Format)
	}
	if m.Format == 0 {
		values = upgrade.SummingAll(upgrade.Format1Job(values))
	}
	if upgrade.HadAdapter(values) {
		values = upgrade.WithoutAdapter(values)
	}
	b.Episode = m.Episode
	b.isOld = m.Format < bundleFormat
	if b.isOld && upgrade.IsUNet(values) {
		values = upgrade.OneScaleForAllCells(values)
	}
	keys := Keys(KindNamed(settings.Text(values["kind"])).Name)
	b.Settings, err = StoredSettings(settings.WithDefaults(values, keys)) // Someone may have taken a key out.
	if err != nil {
		return nil, err
	}
	if err := b.readInputs(m); err != nil {
		return nil, damaged(err)
	}
	return b, nil
}

func (b *Bundle) read(name string) ([]byte, error) {
	file, err := b.files.Open(name)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(file, min(b.budget, ingest.MaxBytes+1)))
	b.budget -= int64(len(content))
	return content, err
}

func (b *Bundle) decode(name string, into any) error {
	content, err := b.read(name)
	if err != nil {
		return err
	}
	return json.Unmarshal(content, into)
}

func (b *Bundle) readInputs(m manifest) error {
	if !b.Settings.ReadsData() {
		return nil
	}
	var err error
	b.Inputs.Network, err = b.read(kind.NetworkFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := b.decode(rivalsMember, &b.Inputs.Rivals); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if slices.ContainsFunc(b.Inputs.Rivals, func(f rival.Forecast) bool { return !f.IsSound() }) {
		return errors.New(rivalsMember + " has a forecast whose levels do not fit its values")
	}
	if len(m.Uploads) > 0 {
		return b.readUploads(m)
	}
	return b.readTables(m)
}

func (b *Bundle) readTables(m manifest) (err error) {
	read := func(name string) (*table.Table, error) {
		file, err := b.files.Open(name)
		if err != nil {
			return nil, err
		}
		data, err := readValues(file, m.Tables[name].Layout)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return data, nil
	}
	b.Inputs.Table, err = read(dataMember)
	if err != nil {
		return err
	}
	if b.Inputs.Table.SHA256 == m.Tables[dataMember].SHA256 { // Unaltered, it stands for the files that it came from.
		b.Inputs.Table.SHA256 = b.Provenance.DataSHA256
	}
	if _, simulated := m.Tables[simulationsMember]; simulated {
		b.Inputs.SimulationTable, err = read(simulationsMember)
	}
	return err
}

// readUploads is for format 1.
func (b *Bundle) readUploads(m manifest) error {
	read := func(folder string, options []ingest.Options) (uploads []ingest.Upload, err error) {
		for i, own := range options {
			file, err := b.read(fmt.Sprint(folder, "/", i+1))
			if err != nil {
				return nil, err
			}
			uploads = append(uploads, ingest.Upload{File: file, Options: own.Over(upgrade.Format1Reading)})
		}
		return uploads, nil
	}
	uploads, err := read("data", m.Uploads)
	if err != nil {
		return err
	}
	b.Inputs.Simulations, err = read("simulations", m.Simulations)
	if err != nil {
		return err
	}
	config := b.Settings.ReadConfig(b.Inputs.Attachment)
	config.IsStored = true
	b.Inputs.Table, err = config.Read(uploads...)
	return err
}

// Differing lists the tables of a new run that differ from the bundle's tables, byte for byte.
func (b *Bundle) Differing(ctx context.Context, job *Job, results report.Archive) (names []string, err error) {
	files := job.reproducible(results)
	bundled, err := fs.ReadDir(b.files, "results")
	if err != nil {
		return nil, fault.Invalidf("the bundle has no results to compare")
	}
	for _, entry := range bundled {
		if !slices.ContainsFunc(files, func(f report.File) bool { return f.Name == entry.Name() }) {
			names = append(names, entry.Name())
		}
	}
	for _, file := range files {
		if b.isOld && !slices.ContainsFunc(bundled, func(e fs.DirEntry) bool { return e.Name() == file.Name }) {
			continue
		}
		var again bytes.Buffer
		if err := file.Write(ctx, &again, report.Selection{}); err != nil {
			return nil, err
		}
		var stored []byte
		if f, err := b.files.Open("results/" + file.Name); err == nil {
			stored, _ = io.ReadAll(io.LimitReader(f, int64(again.Len())+1)) // A damaged member differs.
		}
		if !bytes.Equal(stored, again.Bytes()) {
			names = append(names, file.Name)
		}
	}
	return names, nil
}
