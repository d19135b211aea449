package learn

import (
	"bytes"
	"encoding/gob"
	"math/rand/v2"
	"slices"

	"blockspin/artifacts"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/multispin"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/symmetry"
)

// poolBytes bounds the snapshots that a dataLoader holds, whatever the length of the corpus.
const poolBytes = 128 << 20

// cursor is a place in the endless stream of a role's snapshots.
type cursor struct{ ShardsRead, Row int }

// walk visits each site of a pack once before any twice.
type walk struct {
	From             cursor
	Site, Step, Left int
}

// pack is simd.Width snapshots.
type pack struct {
	// Batch holds the fields that a learner reads. It is sampled, or with a gauge symmetry invariants.
	*multispin.Batch
	sampled, invariants *multispin.Batch
	chains              []int32
	walk
}

// dataLoader yields the snapshots of one role, over and over, from a pool of packs.
type dataLoader struct {
	reader   artifacts.Reader
	manifest corpus.Manifest
	group    *symmetry.Group
	role     corpus.Role
	random   *rand.Rand
	capacity int
	// quota is the number of picks after which a pack makes way, unless the pool holds all there is.
	quota int

	pool  []*pack
	shard *artifacts.Shard
	loaderState
}

// loaderState and the packs' walks are all that a checkpoint needs of a dataLoader.
type loaderState struct {
	Source *rand.PCG
	Next   cursor
	Turn   int
	Whole  bool
}

// newDataLoader spreads the planned number of pairs over the corpus.
func newDataLoader(r artifacts.Reader, m corpus.Manifest, role corpus.Role, planned int, seed uint64) *dataLoader {
	f := &dataLoader{
		reader: r, manifest: m, role: role, shard: &artifacts.Shard{}, Source: rand.NewPCG(seed, 0),
		capacity: max(2, int(poolBytes*role.Share()/m.BatchBytes())),
		quota:    min(max(int(float64(planned)/(float64(m.Snapshots)*role.Share())), 32), m.Size.Volume()),
	}
	if f.group = m.Model.FindGroup(); f.group.HasGaugeSymmetry() {
		f.capacity = max(2, f.capacity*f.group.FirstInput/(f.group.FirstInput+len(f.group.Fields)))
	}
	shards := slices.Clone(m.Shards)
	f.random, f.manifest.Shards = rand.New(f.Source), shards
	f.random.Shuffle(len(shards), func(i, j int) { shards[i], shards[j] = shards[j], shards[i] })
	return f
}

func (f *dataLoader) newPack() *pack {
	return &pack{sampled: f.manifest.Model.NewBatch(f.manifest.Size)}
}

// next returns a pack and a site of it, for the block's corner.
func (f *dataLoader) next() (*pack, int, error) {
	if f.Turn == len(f.pool) {
		// The pool grows by a pack a lap, so that a short run loads little.
		if f.Turn = 0; !f.Whole && len(f.pool) < f.capacity {
			f.pool = slices.Insert(f.pool, 0, f.newPack())
		}
	}
	p, sites := f.pool[f.Turn], f.manifest.Size.Volume()
	// While the pool grows, a spent pack stays: it may turn out to hold the whole corpus.
	if fresh := p.chains == nil; fresh || p.Left <= 0 && !f.Whole && len(f.pool) == f.capacity {
		p.walk = walk{f.Next, f.random.IntN(sites), sites*5/13 + 1, f.quota}
		for !symmetry.AreCoprime(p.Step, sites) {
			p.Step++
		}
		if err := f.load(p); err != nil {
			return nil, 0, err
		}
		all := len(f.manifest.Shards)
		f.Whole = fresh && (f.Next.ShardsRead > all || f.Next == cursor{all, len(f.shard.Spins)})
	}
	f.Turn, p.Left, p.Site = f.Turn+1, p.Left-1, (p.Site+p.Step)%sites
	return p, p.Site, nil
}

func (f *dataLoader) seek(to cursor) (err error) {
	if to.ShardsRead == 0 {
		f.shard = &artifacts.Shard{}
	} else if to.ShardsRead != f.Next.ShardsRead {
		f.shard, err = corpus.ReadShard(f.reader, f.manifest.Shards[(to.ShardsRead-1)%len(f.manifest.Shards)].Digest, f.manifest.SelectRole(f.role))
	}
	f.Next = to
	return err
}

func (f *dataLoader) load(p *pack) error {
	var snapshots []artifacts.Spins
	for p.chains = p.chains[:0]; len(snapshots) < simd.Width; {
		if f.Next.Row == len(f.shard.Spins) {
			if err := f.seek(cursor{f.Next.ShardsRead + 1, 0}); err != nil {
				return err
			}
		}
		first, end := f.Next.Row, min(len(f.shard.Spins), f.Next.Row+simd.Width-len(snapshots))
		snapshots, p.chains = append(snapshots, f.shard.Spins[first:end]...), append(p.chains, f.shard.Chain[first:end]...)
		f.Next.Row = end
	}
	f.manifest.Load(p.sampled, snapshots)
	p.Batch = f.group.DeriveInputs(p.sampled, &p.invariants)
	return nil
}

// close frees the snapshots of a dataLoader that a checkpoint still refers to.
func (f *dataLoader) close() { f.pool, f.shard, f.Next = nil, nil, cursor{} }

type savedLoader struct {
	State loaderState
	Walks []walk
}

// GobEncode implements gob.GobEncoder.
func (f *dataLoader) GobEncode() ([]byte, error) {
	saved, out := savedLoader{State: f.loaderState}, bytes.Buffer{}
	for _, p := range f.pool {
		saved.Walks = append(saved.Walks, p.walk)
	}
	err := gob.NewEncoder(&out).Encode(saved)
	return out.Bytes(), err
}

// GobDecode loads the pool again.
func (f *dataLoader) GobDecode(content []byte) error {
	var saved savedLoader
	if err := gob.NewDecoder(bytes.NewReader(content)).Decode(&saved); err != nil {
		return err
	}
	f.pool = make([]*pack, len(saved.Walks))
	for i, w := range slices.Backward(saved.Walks) {
		f.pool[i] = f.newPack()
		f.pool[i].walk = w
		if err := f.seek(w.From); err != nil {
			return err
		}
		if err := f.load(f.pool[i]); err != nil {
			return err
		}
	}
	err := f.seek(saved.State.Next)
	f.loaderState, f.random = saved.State, rand.New(saved.State.Source)
	return err
}
