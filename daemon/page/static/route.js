// What is on show lives in the address's fragment, so that any view can be shared as a link.

export const route = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const query = (fields) => new URLSearchParams(Object.entries(fields).filter(([, value]) => value));

export const link = (changes) => `#${query({ ...route(), ...changes })}`;

export const seriesLink = ({ stream, series }) => link({ view: "", stream, series });

// adjust changes the view without adding to the browser's history.
export const adjust = (changes) => location.replace(link(changes));
