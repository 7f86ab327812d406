package netcdf

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/prequel/prequel/engine/fault"
)

// IsHDF5 reports whether a file starts as NetCDF-4 does.
func IsHDF5(file []byte) bool { return bytes.HasPrefix(file, []byte("\x89HDF\r\n\x1a\n")) }

const byHand = "convert it yourself, in Python: xarray.open_dataset('in.nc').to_netcdf('out.nc', " +
	"format='NETCDF3_64BIT')"

// These match lines of `ncdump -h`.
var (
	dimensionLine = regexp.MustCompile(`(?m)^\t(\S+) = (?:UNLIMITED ; // \()?(\d+)`)
	variableLine  = regexp.MustCompile(`(?m)^\t(u?byte|u?short|u?int|u?int64|float|double) (\w+)(?:\(([^)]*)\))? ;`)
	typeSizes     = map[string]float64{"byte": 1, "short": 2, "int": 4, "float": 4, "int64": 8, "double": 8}
)

// Convert turns NetCDF-4 into a file that Parse reads, with its numbers alone. It
// refuses, before any work, one that would come to more than mostBytes.
func Convert(file []byte, mostBytes int) ([]byte, error) {
	folder, err := os.MkdirTemp("", "prequel-netcdf")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	if err := os.WriteFile(filepath.Join(folder, "in.nc"), file, 0o600); err != nil {
		return nil, err
	}
	outline, err := runTool(folder, 1, "ncdump", "-h", "in.nc")
	if err != nil {
		return nil, err
	}
	lengths, total, names := map[string]float64{}, 0.0, []string{}
	for _, line := range dimensionLine.FindAllStringSubmatch(outline, -1) {
		lengths[line[1]], _ = strconv.ParseFloat(line[2], 64)
	}
	for _, line := range variableLine.FindAllStringSubmatch(outline, -1) {
		size := typeSizes[strings.TrimPrefix(line[1], "u")]
		for dimension := range strings.FieldsSeq(strings.ReplaceAll(line[3], ",", "")) {
			size *= lengths[dimension]
		}
		total += size
		names = append(names, line[2])
	}
	if !(total <= float64(mostBytes)) {
		return nil, fault.New(fault.TooLarge, "the file expands to more than the limit of %d MiB; "+
			"download fewer levels, variables or times, or a smaller area", mostBytes>>20)
	}
	if len(names) == 0 {
		return nil, fault.Invalidf("the file has no array of numbers outside its groups; %s", byHand)
	}
	_, err = runTool(folder, 2, "nccopy", "-k", "cdf5", "-V", strings.Join(names, ","), "in.nc", "out.nc")
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(folder, "out.nc"))
}

// runTool lets a tool have only so many files open. HDF5 can name other files to take its values
// from, and an upload must not read the server's.
func runTool(folder string, files int, name string, args ...string) (string, error) {
	tool, err := exec.LookPath(name)
	if err != nil {
		return "", fault.Invalidf("this is NetCDF-4, which Prequel reads with Unidata's nccopy and ncdump. "+
			"Install them where Prequel runs "+
			"(apt install netcdf-bin, dnf install netcdf, brew install netcdf, or conda install -c conda-forge "+
			"libnetcdf), or %s", byHand)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	const streams = 3
	command := exec.CommandContext(ctx, "/bin/sh",
		append([]string{"-c", `ulimit -n "$0" && exec "$@"`, strconv.Itoa(streams + files), tool}, args...)...)
	command.Dir = folder
	said, err := command.CombinedOutput()
	if err != nil {
		first, _, _ := strings.Cut(string(said), "\n")
		return "", fault.Invalidf("%s could not read this NetCDF-4 file (%.200s); if it is not damaged, %s",
			name, first, byHand)
	}
	return string(said), nil
}
