// As much of ZIP as an XLSX file needs read, and a few small text files need written.

const [LOCAL, CENTRAL, END] = [0x04034b50, 0x02014b50, 0x06054b50];
const END_BYTES = 22;
const DEFLATED = 8;

/**
 * Lists an archive's members.
 * @param {Uint8Array} bytes
 * @returns {Map<string, {size: number, text: () => Promise<string>}>} By name.
 */
export function unzip(bytes) {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const [short, long] = [(at) => view.getUint16(at, true), (at) => view.getUint32(at, true)];
  let end = bytes.length - END_BYTES;
  while (long(end) !== END) end--;
  const members = new Map();
  for (let at = long(end + 16); long(at) === CENTRAL;) {
    const [method, packed, size] = [short(at + 10), long(at + 20), long(at + 24)];
    const local = long(at + 42);
    const start = local + 30 + short(local + 26) + short(local + 28);
    const name = new TextDecoder().decode(bytes.subarray(at + 46, at + 46 + short(at + 28)));
    const text = () => unpack(bytes.subarray(start, start + packed), method, size);
    members.set(name, { size, text });
    at += 46 + short(at + 28) + short(at + 30) + short(at + 32);
  }
  return members;
}

/** Stops at the stated size, so that a false one cannot fill the memory. */
function unpack(packed, method, size) {
  let stream = new Blob([packed]).stream();
  if (method === DEFLATED) stream = stream.pipeThrough(new DecompressionStream("deflate-raw"));
  const counting = new TransformStream({
    transform(piece, next) {
      if ((size -= piece.length) < 0) throw new RangeError("larger than stated");
      next.enqueue(piece);
    },
  });
  return new Response(stream.pipeThrough(counting)).text();
}

/**
 * Packs files, uncompressed, for their owner alone to read.
 * @param {{path: string, text: string}[]} files With paths in ASCII.
 */
export function zip(files) {
  const now = new Date();
  const time = (now.getHours() << 11) | (now.getMinutes() << 5);
  const day = ((now.getFullYear() - 1980) << 9) | ((now.getMonth() + 1) << 5) | now.getDate();
  const [members, directory] = [[], []];
  let offset = 0;
  for (const file of files) {
    const [name, data] = [file.path, file.text].map((text) => new TextEncoder().encode(text));
    const sizes = longs(crc32(data), data.length, data.length);
    const about = [shorts(10, 0, 0, time, day), sizes, shorts(name.length, 0)];
    const [fromUnix, mode] = [shorts(0x030a), longs(0o100600 * 2 ** 16)];
    members.push(longs(LOCAL), ...about, name, data);
    directory.push(longs(CENTRAL), fromUnix, ...about, shorts(0, 0, 0), mode, longs(offset), name);
    offset += 30 + name.length + data.length;
  }
  const counts = shorts(0, 0, files.length, files.length);
  const end = [longs(END), counts, longs(new Blob(directory).size, offset), shorts(0)];
  return new Blob([...members, ...directory, ...end], { type: "application/zip" });
}

// ZIP is little-endian, as is every machine that a browser runs on.
const shorts = (...values) => Uint16Array.from(values);
const longs = (...values) => Uint32Array.from(values);

function crc32(bytes) {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}
