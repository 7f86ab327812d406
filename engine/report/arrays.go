package report

import (
	"archive/zip"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"strings"

	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/netcdf"
)

// posteriorArray is one block of weights, indexed by chain, draw and then its own axes.
type posteriorArray struct {
	nn.Array
	shape  []int
	values []float32
}

func (s Sample) arrays() (arrays []posteriorArray) {
	for _, block := range s.Layout.Arrays() {
		a := posteriorArray{Array: block, shape: []int{len(s.Islands), len(s.Islands[0])}}
		for _, axis := range block.Axes {
			a.shape = append(a.shape, len(axis))
		}
		for _, draws := range s.Islands {
			for _, theta := range draws {
				a.values = append(a.values, block.In(theta).Data...)
			}
		}
		arrays = append(arrays, a)
	}
	return arrays
}

// writeNPZ writes NumPy's archive: a zip of version 1.0 .npy files.
func (p Posterior) writeNPZ(_ context.Context, w io.Writer, s Selection) error {
	sample, err := p(s)
	if err != nil {
		return err
	}
	archive := zip.NewWriter(w)
	if err := archive.SetComment(sample.comment()); err != nil {
		return err
	}
	for _, a := range sample.arrays() {
		const magic, alignment = "\x93NUMPY\x01\x00", 64
		header := fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%s)}",
			strings.ReplaceAll(strings.Trim(fmt.Sprint(a.shape), "[]"), " ", ", "))
		header += strings.Repeat(" ", alignment-1-(len(magic)+2+len(header))%alignment) + "\n"
		file := append(binary.LittleEndian.AppendUint16([]byte(magic), uint16(len(header))), header...)
		file, _ = binary.Append(file, binary.LittleEndian, a.values) // Only an unsupported type fails.
		member, err := archive.CreateHeader(&zip.FileHeader{Name: a.Name + ".npy"})
		if err != nil {
			return err
		}
		if _, err := member.Write(file); err != nil {
			return err
		}
	}
	return archive.Close()
}

func (p Posterior) writeNetCDF(_ context.Context, w io.Writer, s Selection) error {
	sample, err := p(s)
	if err != nil {
		return err
	}
	file := netcdf.Writer{Comment: sample.comment()}
	arrays := sample.arrays()
	sampling := []int{file.Numbered("chain", arrays[0].shape[0]), file.Numbered("draw", arrays[0].shape[1])}
	for _, a := range arrays {
		dimensions := sampling[:2:2]
		for i, axis := range a.Axes {
			dimensions = append(dimensions, file.Labelled(fmt.Sprintf("%s_dim_%d", a.Name, i), axis))
		}
		file.Variable(a.Name, dimensions, a.values)
	}
	_, err = w.Write(file.Bytes())
	return err
}
