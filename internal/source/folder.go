package source

import (
	"context"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"time"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/store"
)

// settling is for how long a file must have been left alone before it is read.
const settling = 2 * time.Second

// passingName matches the names of hidden files, and of the files that programs keep while they work.
var passingName = regexp.MustCompile(`(?i)^[.~]|(~|\.(tmp|temp|part|partial|filepart|crdownload|swp|lock))$` +
	`|^(thumbs\.db|desktop\.ini)$`)

// filesInFolder go in the order of their names, and only read. It makes a source's Seen forget the files that have
// gone.
func (s Sources) filesInFolder(ctx context.Context, src store.Source) iter.Seq2[file, error] {
	return func(yield func(file, error) bool) {
		folder, within, err := s.Allowed.Path(src.Location)
		if err != nil {
			yield(file{}, err)
			return
		}
		root, err := os.OpenRoot(folder) // No link leads out of it, even one that is made from now on.
		if err != nil {
			yield(file{}, unreadable(err))
			return
		}
		defer func() { _ = root.Close() }()
		paths, err := listFiles(root, within)
		if err != nil {
			yield(file{}, unreadable(err))
			return
		}
		isPresent := map[string]bool{}
		for _, p := range paths {
			isPresent[path.Base(p)] = true
		}
		maps.DeleteFunc(src.Seen, func(name, _ string) bool { return !isPresent[name] })
		for _, p := range paths {
			f, err := readSettled(ctx, root, p, src.Seen[path.Base(p)])
			if (err != nil || f.marks != nil) && !yield(f, err) {
				return
			}
		}
	}
}

func unreadable(err error) error { return fault.Invalidf("the location could not be read: %v", err) }

// listFiles gives the path of one file, or those of the files directly in a folder.
func listFiles(root *os.Root, within string) (paths []string, err error) {
	if info, err := root.Stat(within); err != nil || !info.IsDir() {
		return []string{within}, err
	}
	entries, err := fs.ReadDir(root.FS(), within)
	for _, entry := range entries {
		if !passingName.MatchString(entry.Name()) {
			paths = append(paths, path.Join(within, entry.Name()))
		}
	}
	slices.SortFunc(paths, collate.New(language.Und, collate.Numeric).CompareString)
	return paths, err
}

func markOf(info fs.FileInfo) string { return fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano()) }

// hasTakenNewerFile reports whether a folder has had a file that was written after the one that waits.
func hasTakenNewerFile(src store.Source) bool {
	modified := func(mark string) (nanoseconds int64) {
		var size int64
		_, _ = fmt.Sscan(mark, &size, &nanoseconds) // markOf wrote it.
		return nanoseconds
	}
	for _, mark := range src.Seen {
		if modified(mark) > modified(src.Held.Marks[src.Held.Name]) {
			return true
		}
	}
	return false
}

// readSettled gives a file with no marks if it has been seen, or is no regular one.
func readSettled(ctx context.Context, root *os.Root, within, seen string) (f file, err error) {
	f.name = path.Base(within)
	before, err := root.Stat(within)
	switch {
	case err != nil:
		return f, unreadable(err)
	case !before.Mode().IsRegular() || markOf(before) == seen:
		return f, nil
	case before.Size() > ingest.MaxBytes:
		return f, fmt.Errorf("%s: %w", fault.Quote(f.name), ingest.ErrTooManyBytes)
	}
	select {
	case <-time.After(min(settling-time.Since(before.ModTime()), settling)):
	case <-ctx.Done():
		return f, ctx.Err()
	}
	opened, err := root.Open(within)
	if err != nil {
		return f, unreadable(err)
	}
	defer func() { _ = opened.Close() }()
	f.content, err = readLimited(opened)
	if err != nil {
		return f, err
	}
	if after, err := opened.Stat(); err != nil || markOf(after) != markOf(before) {
		return f, fault.Invalidf("%s is still being written", fault.Quote(f.name))
	}
	f.marks = map[string]string{f.name: markOf(before)}
	return f, nil
}
