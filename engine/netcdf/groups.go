package netcdf

import "reflect"

// Group is a group of variables in a NetCDF-4 file. The classic formats have no groups.
type Group struct {
	Name string
	// Coordinates have no Dimensions, since each is one. None may be empty.
	Coordinates, Variables []Array
}

// Array is an []int64, a []float64 or a []string, in which the last dimension runs fastest.
type Array struct {
	Name       string
	Dimensions []string
	Values     any
}

// WriteGroups returns a NetCDF-4 file.
func WriteGroups(groups []Group) []byte {
	f := newHDF5()
	var links [][]byte
	for _, g := range groups {
		links = append(links, link(g.Name, g.addTo(f)))
	}
	return f.finish(f.addGroup(links))
}

func (g Group) addTo(f *hdf5) (address uint64) {
	var links [][]byte
	addresses, lengths := map[string]uint64{}, map[string]uint64{}
	for _, c := range g.Coordinates {
		lengths[c.Name] = uint64(reflect.ValueOf(c.Values).Len())
		addresses[c.Name] = f.addDataset(c.Values, []uint64{lengths[c.Name]},
			textAttribute("CLASS", "DIMENSION_SCALE"), textAttribute("NAME", c.Name))
		links = append(links, link(c.Name, addresses[c.Name]))
	}
	for _, v := range g.Variables {
		var shape []uint64
		var scales [][]byte
		for _, name := range v.Dimensions {
			shape = append(shape, lengths[name])
			scales = append(scales, pack(addresses[name]))
		}
		const addressBytes = 8
		list := attribute("DIMENSION_LIST", referencesType, dataspace(uint64(len(shape))),
			f.addToHeap(scales, addressBytes))
		links = append(links, link(v.Name, f.addDataset(v.Values, shape, list)))
	}
	return f.addGroup(links)
}
