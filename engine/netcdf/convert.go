package netcdf

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/prequel/prequel/engine/fault"
)

// IsHDF5 reports whether a file starts as NetCDF-4 does.
func IsHDF5(file []byte) bool { return bytes.HasPrefix(file, []byte("\x89HDF\r\n\x1a\n")) }

const byHand = "convert it yourself, in Python: xarray.open_dataset('in.nc').to_netcdf('out.nc', " +
	"format='NETCDF3_64BIT')"

// Read lists the variables of a file in any of the formats. Of NetCDF-4 it gives those that hold numbers, and
// refuses, before any work, a file in which they would come to more than mostBytes.
func Read(file []byte, mostBytes int) ([]*Variable, error) {
	if !IsHDF5(file) {
		return Parse(file)
	}
	folder, err := os.MkdirTemp("", "prequel-netcdf")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	if err := os.WriteFile(filepath.Join(folder, "in.nc"), file, 0o600); err != nil {
		return nil, err
	}
	header, err := runTool(folder, 1, "ncdump", "-h", "-p", "9,17", "in.nc")
	if err != nil {
		return nil, err
	}
	o := readOutline(header)
	if !(o.bytes() <= float64(mostBytes)) {
		return nil, fault.New(fault.TooLarge, "the file expands to more than the limit of %d MiB; "+
			"download fewer levels, variables or times, or a smaller area", mostBytes>>20)
	}
	if len(o.variables) == 0 {
		return nil, fault.Invalidf("the file has no array of numbers outside its groups; %s", byHand)
	}
	if o.hasStrings { // No classic format can hold those.
		dump, err := runTool(folder, 1, "ncdump", "-p", "9,17", "-v", o.names(), "in.nc")
		if err != nil {
			return nil, err
		}
		return o.variables, o.readValues(dump)
	}
	if _, err := runTool(folder, 2, "nccopy", "-k", "cdf5", "-V", o.names(), "in.nc", "out.nc"); err != nil {
		return nil, err
	}
	classic, err := os.ReadFile(filepath.Join(folder, "out.nc"))
	if err != nil {
		return nil, err
	}
	return Parse(classic)
}

// runTool lets a tool have only so many files open. HDF5 can name other files to take its values
// from, and an upload must not read the server's files.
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
