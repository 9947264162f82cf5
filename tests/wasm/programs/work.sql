CREATE TABLE sale(id INTEGER PRIMARY KEY, shop INTEGER, item TEXT, price REAL);
WITH RECURSIVE n(i, seed) AS (SELECT 1, 1 UNION ALL SELECT i + 1, seed * 48271 % 2147483647 FROM n WHERE i < 40000)
INSERT INTO sale SELECT i, seed % 100, printf('item %x', seed % 5003), seed % 10007 / 100.0 FROM n;
CREATE INDEX by_item ON sale(item, price);
SELECT shop || ' ' || count(*) || ' ' || round(avg(price), 3) FROM sale GROUP BY shop ORDER BY sum(price) DESC LIMIT 3;
SELECT count(*) FROM sale a JOIN sale b ON a.item = b.item AND a.price < b.price WHERE a.shop <> b.shop;
UPDATE sale SET price = price * 1.1 WHERE item LIKE '%a%';
SELECT round(max(total), 2) FROM (SELECT sum(price) OVER (ORDER BY id ROWS 20 PRECEDING) AS total FROM sale);
DELETE FROM sale WHERE id % 3 = 0;
SELECT length(json_group_array(json_object('item', item, 'price', price))) FROM sale;
PRAGMA integrity_check;
