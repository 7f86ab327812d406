package cli

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
)

// ledgerName is the file in which a folder lists what Prequel wrote there, in the form of sha256sum.
const ledgerName = ".prequel-files"

// entry is one line of a ledger. A file is Prequel's own only while it has both the name and the hash.
type entry struct{ hash, name string }

// folder is where results go. Prequel replaces or removes only its own files there, and none that it is reading.
type folder struct {
	path   string
	inputs []string
	// written are the files that this run writes. Others that an earlier run left go, lest they pass for its files.
	written []string
	// subfolders are those that this run has filled. The ledger lists their ledgers.
	subfolders []string
}

func (f folder) at(name string) string { return filepath.Join(f.path, name) }

func (f folder) ledger() (entries []entry, err error) {
	content, err := os.ReadFile(f.at(ledgerName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for line := range strings.Lines(string(content)) {
		hash, name, _ := strings.Cut(strings.TrimSpace(line), "  ")
		if filepath.IsLocal(name) {
			entries = append(entries, entry{hash, name})
		}
	}
	return entries, err
}

func (f folder) isOwn(name string, ledger []entry) bool {
	info, err := os.Lstat(f.at(name))
	if err != nil || !info.Mode().IsRegular() ||
		!slices.ContainsFunc(ledger, func(e entry) bool { return e.name == name }) {
		return false
	}
	found, err := f.entryOf(name)
	return err == nil && slices.Contains(ledger, found)
}

func (f folder) entryOf(name string) (entry, error) {
	file, err := os.Open(f.at(name))
	if err != nil {
		return entry{}, err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return entry{hex.EncodeToString(hash.Sum(nil)), name}, err
}

func (f folder) isInput(name string) bool {
	file, _ := os.Stat(f.at(name))
	return slices.ContainsFunc(f.inputs, func(path string) bool {
		input, _ := os.Stat(path)
		return os.SameFile(file, input)
	})
}

// check refuses a folder in which the results would take the place of anything else. It changes nothing.
func (f folder) check() error {
	ledger, err := f.ledger()
	if err != nil {
		return fault.Invalidf("--out: %v", err)
	}
	var foreign []string
	for _, name := range f.written {
		if _, err := os.Lstat(f.at(name)); err != nil {
			continue
		}
		if f.isInput(name) {
			return fault.Invalidf("the results would overwrite their own input, %s; choose another --out", f.at(name))
		}
		if !f.isOwn(name, ledger) {
			foreign = append(foreign, name)
		}
	}
	if foreign != nil {
		return fault.Invalidf("the results would overwrite files in %s that Prequel did not write, or that have been "+
			"changed since: %s; choose another --out, or move those away", f.path, fault.List(foreign))
	}
	return nil
}

// newStaging makes a folder within this one, for files that are not yet in their place.
func (f folder) newStaging() (string, error) {
	if err := os.MkdirAll(f.path, 0o777); err != nil {
		return "", fault.Invalidf("--out: %v", err)
	}
	staging, err := os.MkdirTemp(f.path, "prequel-new")
	if err != nil {
		return "", fault.Invalidf("--out: %v", err)
	}
	return staging, nil
}

// prepare finds out before the work, not after it, whether the results can be written.
func (f folder) prepare() error {
	if err := f.check(); err != nil {
		return err
	}
	staging, err := f.newStaging()
	if err != nil {
		return err
	}
	return os.Remove(staging)
}

// fill builds all the files before it replaces any.
func (f folder) fill(content func(name string, w io.Writer) error) error {
	staging, err := f.newStaging()
	if err != nil {
		return err
	}
	var built []entry
	for _, name := range f.written {
		hash, err := writeFile(filepath.Join(staging, name), func(w io.Writer) error { return content(name, w) })
		if err != nil {
			return errors.Join(fmt.Errorf("writing %s: %w", name, err), os.RemoveAll(staging))
		}
		built = append(built, entry{hash, name})
	}
	if err := f.check(); err != nil { // A file may have come while the job ran.
		return fmt.Errorf("%w. This run's results are in %s", err, staging)
	}
	return errors.Join(f.install(staging, built), os.RemoveAll(staging))
}

// install lists both the old files and the new in the ledger while it swaps them, so it may be stopped at any point.
func (f folder) install(staging string, built []entry) error {
	old, err := f.ledger()
	if err != nil {
		return err
	}
	for _, subfolder := range f.subfolders {
		ledger, err := f.entryOf(filepath.Join(subfolder, ledgerName))
		if err != nil {
			return err
		}
		built = append(built, ledger)
	}
	if err := f.writeLedger(staging, slices.Concat(old, built)); err != nil {
		return err
	}
	obsolete := slices.DeleteFunc(old, func(earlier entry) bool {
		return slices.ContainsFunc(built, func(e entry) bool { return e.name == earlier.name })
	})
	spared, err := f.remove(obsolete)
	if err != nil {
		return err
	}
	for _, name := range f.written {
		if err := os.Rename(filepath.Join(staging, name), f.at(name)); err != nil {
			return err
		}
	}
	return f.writeLedger(staging, append(spared, built...))
}

// remove takes away those of some files that are still Prequel's own. It returns those that it spares as inputs.
func (f folder) remove(entries []entry) (spared []entry, err error) {
	for _, e := range entries {
		switch {
		case !f.isOwn(e.name, entries):
		case f.isInput(e.name):
			spared = append(spared, e)
		case filepath.Base(e.name) == ledgerName:
			err = folder{path: f.at(filepath.Dir(e.name)), inputs: f.inputs}.empty()
		default:
			err = os.Remove(f.at(e.name))
		}
		if err != nil {
			return nil, err
		}
	}
	return spared, nil
}

// empty removes Prequel's own files, and then the folder unless it has others.
func (f folder) empty() error {
	entries, err := f.ledger()
	if err != nil {
		return err
	}
	spared, err := f.remove(entries)
	if err != nil || spared != nil {
		return err
	}
	err = os.Remove(f.at(ledgerName))
	_ = os.Remove(f.path) // That fails where there are others.
	return err
}

func (f folder) writeLedger(staging string, entries []entry) error {
	var lines []byte
	for _, e := range entries {
		lines = fmt.Appendf(lines, "%s  %s\n", e.hash, e.name)
	}
	draft := filepath.Join(staging, ledgerName)
	if err := os.WriteFile(draft, lines, 0o666); err != nil {
		return err
	}
	return os.Rename(draft, f.at(ledgerName))
}

func writeFile(path string, content func(io.Writer) error) (hash string, err error) {
	file, err := os.Create(path)
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	buffered := bufio.NewWriter(io.MultiWriter(file, sum))
	err = errors.Join(content(buffered), buffered.Flush(), file.Close())
	return hex.EncodeToString(sum.Sum(nil)), err
}
