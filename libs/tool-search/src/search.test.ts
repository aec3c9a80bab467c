import { expect, test } from "vitest";
import { searchTools } from "./index.ts";

const tool = (name, description?, properties?) => ({ name, description, inputSchema: { type: "object", properties } });
const found = (tools, query, limit?) => searchTools(tools, query, limit).map(({ name }) => name);
const OTHER = tool("other", "Does something else. 其他用途。");

test.each([
  ["list_user_groups", "user groups"],
  ["list-user-groups", "user groups"],
  ["admin.listUserGroups", "groups"],
  ["getHTTPStatus", "http"],
  ["shortenURLs", "url"],
  ["github_star", "GitHub"],
  ["delete_branch", "deleting branches"],
  ["fork_repository", "repo"],
  ["export_pdf", "导出ＰＤＦ"],
])("finds the name %s by %s", (name, query) => {
  expect(found([OTHER, tool(name)], query)).toEqual([name]);
});

test.each([
  ["查询快递的物流轨迹", "我的快递到哪了"],
  ["开具电子发票", "發票"],
  ["取得颱風警報", "台风"],
  ["删除文件", "檔案"],
  ["列印", "列印"],
  ["安裝軟體", "软件"],
  ["Отправить письмо", "письмо"],
])("finds the description %s by %s", (description, query) => {
  expect(found([OTHER, tool("wanted", description)], query)).toEqual(["wanted"]);
});

test("keeps the words of Simplified text, though Taiwan means something else by them", () => {
  expect(found([tool("document", "读取文档"), tool("file", "读取文件")], "文件")[0]).toBe("file");
});

test("ranks a name or a title over a description, and that over a parameter", () => {
  const tools = [
    tool("x", "Reads.", { invoice: {} }),
    tool("y", "Reads invoices."),
    { ...tool("z", "Reads."), title: "Invoice" },
    tool("w", "Reads.", { id: { description: "A receipt" } }),
  ];
  expect(found(tools, "invoice")).toEqual(["z", "y", "x"]);
  expect(found(tools, "receipt")).toEqual(["w"]);
});

test("puts a tool that the query names first, unless its name is just a word of the query", () => {
  const tools = [tool("user_get", "Get user. Get a user."), tool("get_user"), tool("search"), tool("search_users")];
  expect(found(tools, "get user")[0]).toBe("user_get");
  expect(found(tools, " GET_USER ")[0]).toBe("get_user");
  expect(found(tools, "请用get_user.")[0]).toBe("get_user");
  expect(found(tools, "search users")[0]).toBe("search_users");
  expect(found([tool("do")], "do")).toEqual(["do"]);
});

test.each(["", "  ?! ", "what is the", "zebra", "斑马"])("finds nothing for %j", (query) => {
  expect(found([OTHER, tool("a", "What the thing is.")], query)).toEqual([]);
});

test("gives five tools, or as many as asked", () => {
  const tools = Array.from({ length: 9 }, (_, at) => tool(`read_${at}`));
  expect([undefined, 7, 0, -1].map((limit) => found(tools, "read", limit).length)).toEqual([5, 7, 0, 0]);
  expect(found([], "read")).toEqual([]);
});

test("gives the caller's own objects, and follows a list that changes", () => {
  const [first, second] = [[tool("a", "Sends mail.")], [tool("a", "Sends mail.")]];
  expect(searchTools(first, "mail")[0]).toBe(first[0]);
  expect(searchTools(second, "mail")[0]).toBe(second[0]);
  second[0].description = "Sends faxes.";
  expect([found(second, "mail"), found(second, "fax"), found(first, "mail")]).toEqual([[], ["a"], ["a"]]);
});

test("takes odd schemas and a repeated name", () => {
  const schemas = [null, "text", [1], { flag: true, none: null, odd: { description: 5 } }];
  const tools = schemas.map((properties) => tool("read", "__proto__ constructor", properties));
  expect(searchTools(tools, "constructor")).toHaveLength(4);
});

test("reads only the start of a query and of a description, and less of each in a long list", () => {
  const long = tool("long", `alpha ${"x ".repeat(400)}beta ${"x ".repeat(400)}gamma`);
  expect(["alpha", "beta", "gamma"].map((query) => found([long], query).length)).toEqual([1, 1, 0]);
  expect(found([long], `${" ".repeat(500)}alpha`)).toEqual([]);
  const many = [long, ...Array.from({ length: 2000 }, (_, at) => tool(`t${at}`))];
  expect(["alpha", "beta"].map((query) => found(many, query).length)).toEqual([1, 0]);
});
