export const shipping = (cents) => (cents >= 5000 ? 0 : 405);
