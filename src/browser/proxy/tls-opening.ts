const HEADER_BYTES = 5;
const CHANGE_CIPHER = 0x14;
const ALERT = 0x15;
export const TLS_HANDSHAKE = 0x16;
const DATA = 0x17;
/** TLS 1.3 disguises an alert as data, but its size gives it away: two bytes, a type and a tag. */
const DISGUISED_ALERT_BYTES = 19;

/** Follows the headers of the TLS records that a browser sends, until it sends anything that could be a request. */
export class TlsOpening {
  /** All that has been sent is a part of a handshake, or an alert that broke it off. */
  isAllSoFar = true;
  private header: number[] = [];
  private toSkip = 0;
  private records = 0;

  add(chunk: Buffer): void {
    for (let at = 0; this.isAllSoFar && at < chunk.length;) {
      const skipped = Math.min(this.toSkip, chunk.length - at);
      this.toSkip -= skipped;
      at += skipped;
      if (at < chunk.length) this.addToHeader(chunk.readUInt8(at++));
    }
  }

  private addToHeader(byte: number): void {
    this.header.push(byte);
    const [type = 0, , , high = 0, low = 0] = this.header;
    const allowed = this.records === 0 ? [TLS_HANDSHAKE] : [TLS_HANDSHAKE, CHANGE_CIPHER, ALERT, DATA];
    if (!allowed.includes(type)) this.isAllSoFar = false;
    if (this.header.length < HEADER_BYTES) return;
    this.header = [];
    this.records++;
    this.toSkip = high * 256 + low;
    if (type === DATA && this.toSkip !== DISGUISED_ALERT_BYTES) this.isAllSoFar = false;
  }
}
