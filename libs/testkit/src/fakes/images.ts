/** Whether this base64 starts as a PNG, JPEG, GIF or WebP file does. */
export const isImage = (data: string): boolean =>
  /^(\x89PNG|\xff\xd8\xff|GIF8|RIFF)/.test(Buffer.from(data.slice(0, 8), "base64").toString("latin1"));
