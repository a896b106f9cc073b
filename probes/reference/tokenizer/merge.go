package tokenizer

import "container/heap"

// symbol is a token within a word. Only ranks need its byte offsets.
type symbol struct {
	id         int32
	start, end int
}

// merge is the token that two neighbours join into. Lower ranks join first.
type merge struct{ rank, id int32 }

// candidate is a merge of the symbols at two positions, which held the two ids when it was queued.
type candidate struct {
	merge
	left, right     int
	leftID, rightID int32
}

type candidateQueue []candidate

func (q candidateQueue) Len() int      { return len(q) }
func (q candidateQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *candidateQueue) Push(c any)   { *q = append(*q, c.(candidate)) }

func (q candidateQueue) Less(i, j int) bool {
	return q[i].rank < q[j].rank || (q[i].rank == q[j].rank && q[i].left < q[j].left)
}

func (q *candidateQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

// appendMerged joins neighbours, lowest rank and then leftmost first, and
// appends the ids that remain. It keeps a queue because vocabularies in the
// SentencePiece style treat a whole prompt as one word.
func appendMerged(ids []int, symbols []symbol, lookup func(left, right symbol) (merge, bool)) []int {
	const absorbed = -1
	previous, next := make([]int, len(symbols)+1), make([]int, len(symbols))
	var queue candidateQueue
	consider := func(left, right int) {
		if left < 0 || right == len(symbols) {
			return
		}
		if m, ok := lookup(symbols[left], symbols[right]); ok {
			heap.Push(&queue, candidate{m, left, right, symbols[left].id, symbols[right].id})
		}
	}
	for i := range symbols {
		previous[i], next[i] = i-1, i+1
		consider(i, i+1)
	}
	for len(queue) > 0 {
		c := heap.Pop(&queue).(candidate)
		left, right := &symbols[c.left], &symbols[c.right]
		if left.id != c.leftID || right.id != c.rightID {
			continue
		}
		left.id, left.end, right.id = c.id, right.end, absorbed
		next[c.left] = next[c.right]
		previous[next[c.left]] = c.left
		consider(previous[c.left], c.left)
		consider(c.left, next[c.left])
	}
	for i := 0; i < len(symbols); i = next[i] {
		ids = append(ids, int(symbols[i].id))
	}
	return ids
}
