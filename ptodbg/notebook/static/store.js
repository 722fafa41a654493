// A page's chunks. A pack of them is inflated when one is first needed, and only the latest few packs are kept.

const CHUNKS_PER_PACK = 65536, MOST_PACKS = 96;

async function inflate(text) {
  const binary = atob(text), packed = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) packed[i] = binary.charCodeAt(i);
  const buffer = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
  const [size, count] = new Uint32Array(buffer, 0, 2), planes = new Uint8Array(buffer, 4 * (count + 2));
  const data = new Uint8Array(planes.length), elements = planes.length / size;
  for (let byte = 0; byte < size; byte++) for (let i = 0; i < elements; i++) data[i * size + byte] = planes[byte * elements + i];
  return { data, ends: new Uint32Array(buffer, 8, count) };
}

export class ChunkStore {
  packs = new Map();

  constructor(elements) {
    this.elements = elements;
  }

  async chunk(id) {
    const number = Math.floor(id / CHUNKS_PER_PACK), index = id % CHUNKS_PER_PACK;
    const pack = this.packs.get(number) ?? inflate(this.elements[number].textContent);
    this.packs.delete(number);
    this.packs.set(number, pack);
    if (this.packs.size > MOST_PACKS) this.packs.delete(this.packs.keys().next().value);
    const { data, ends } = await pack;
    return data.subarray(ends[index - 1] ?? 0, ends[index]);
  }

  async json(id) {
    return JSON.parse(new TextDecoder().decode(await this.chunk(id)));
  }

  // A matrix of bytes, from its blocks. Those at its edges were filled up.
  async plane({ count, all, shape, chunk, chunks }) {
    if (!chunks) return new Uint8Array(count).fill(all);
    const [rows, cols] = shape, [height, width] = chunk, across = Math.ceil(cols / width), bytes = new Uint8Array(rows * cols);
    (await Promise.all(chunks.map((id) => this.chunk(id)))).forEach((block, n) => {
      const [top, left] = [Math.floor(n / across) * height, (n % across) * width], length = Math.min(width, cols - left);
      for (let row = 0; row < Math.min(height, rows - top); row++) bytes.set(block.subarray(row * width, row * width + length), (top + row) * cols + left);
    });
    return bytes;
  }

  async card(id) {
    return this.filled(await this.json(id));
  }

  async filled(card) {
    if (card.planes == null) return card;
    card.planes = await this.json(card.planes);
    for (const [name, plane] of Object.entries(card.planes)) card.planes[name] = await this.plane(plane);
    for (const half of card.halves) await this.filled(half);
    return card;
  }
}
