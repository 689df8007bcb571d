/**
 * Makes an SDK's client. An SDK reads its maker's variables whatever address it is given, and sends what they hold:
 * headers that may be credentials, and the names of accounts. So for any address but the maker's own, or the one that
 * its `BASE_URL` variable names, the client is made with those variables out of sight.
 * @param maker how the variables begin, and the maker's own address
 */
export function withOwnVariables<Client>(
  maker: { prefix: string; origin: string },
  baseURL: string | undefined,
  make: () => Client,
): Client {
  const { env } = process;
  const plain = (address: string) => URL.parse(address)?.href.replace(/(\/v1)?\/*$/, "");
  const intended = env[`${maker.prefix}BASE_URL`]?.trim() || maker.origin;
  if (baseURL === undefined || plain(baseURL) === plain(intended)) return make();
  // `make` is synchronous, so nothing else in this thread sees the change.
  process.env = Object.fromEntries(Object.entries(env).filter(([name]) => !name.startsWith(maker.prefix)));
  try {
    return make();
  } finally {
    process.env = env;
  }
}
